#pragma once

#include "server/engine/engine.h"
#include "server/engine/settings.h"
#include "sql/binder.h"

namespace tufa {

/// Finds the tables that one statement names, among the sources on its search path.
class TableFinder final : public Catalog {
 public:
  TableFinder(Engine& engine, const Settings& settings, std::span<const View> temporary_views,
              const Cancellation& cancellation)
      : engine_(engine), settings_(settings), temporary_views_(temporary_views), cancellation_(cancellation) {}

  TablePtr find_table(const TableName& name) override;
  const View* find_view(const TableName& name) override;

  /// Those of the tables that have been found, in the order that they first were.
  const std::vector<const SourceConvention*>& conventions() const { return conventions_; }
  /// Those that the statement itself has named.
  const std::vector<std::string>& temporary_views_named() const { return temporary_views_named_; }
  /// Has the sources of those tables looked at afresh, next time.
  void expire_catalogs() const;

 private:
  struct Place {
    Source* source;
    std::string schema;
    std::string table;
  };

  std::vector<Source*> sources_for(const TableName& name) const;
  /// Adds the names of the tables that it passes over to `seen`.
  std::optional<Place> find_place(const TableName& name, Source::Look look, std::vector<std::string>& seen) const;

  Engine& engine_;
  const Settings& settings_;
  std::span<const View> temporary_views_;
  const Cancellation& cancellation_;
  std::vector<Source*> sources_;
  std::vector<std::string> temporary_views_named_;
  std::vector<const SourceConvention*> conventions_;
};

}  // namespace tufa
