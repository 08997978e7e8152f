#pragma once

#include <map>
#include <thread>

#include "server/engine/engine.h"

namespace tufa {

/// For as long as it lives, fills an engine's materialized views and refreshes them when they are due.
class Refresher {
 public:
  explicit Refresher(std::shared_ptr<Engine> engine);
  Refresher(const Refresher&) = delete;
  Refresher& operator=(const Refresher&) = delete;
  /// Cancels the refreshes that are under way.
  ~Refresher() { stop_.cancel(); }

  /// Call it when the engine has a new setup. It cancels the refreshes of views that are not in that.
  void look_again();

 private:
  void work();
  std::pair<std::shared_ptr<MaterializedView>, Cancellation> await_next();

  const std::shared_ptr<Engine> engine_;
  const Cancellation stop_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  uint64_t changes_ = 0;
  std::map<std::shared_ptr<MaterializedView>, Cancellation> running_;
  std::vector<std::jthread> lanes_;  // Last, since they use the rest.
};

}  // namespace tufa
