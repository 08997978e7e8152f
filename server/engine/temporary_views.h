#pragma once

#include "server/engine/engine.h"
#include "server/engine/settings.h"

namespace tufa {

/// The views that one session has made.
class TemporaryViews {
 public:
  const std::vector<View>& all() const { return views_; }

  /// Binds the view's query first, so that a fault in it shows now.
  void create(const CreateViewStatement& statement, Engine& engine, const Settings& settings,
              const Cancellation& cancellation);
  void drop(const DropViewStatement& statement);

 private:
  std::vector<View> views_;
};

}  // namespace tufa
