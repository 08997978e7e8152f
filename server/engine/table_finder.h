#pragma once

#include "server/engine/engine.h"
#include "server/engine/settings.h"
#include "sql/binder.h"

namespace tufa {

/// Finds the tables that one statement names, among the sources on its search path.
class TableFinder final : public Catalog {
 public:
  TableFinder(Engine& engine, const Settings& settings, const Cancellation& cancellation)
      : engine_(engine), settings_(settings), cancellation_(cancellation) {}

  TablePtr find_table(const TableName& name) override;

  /// Those of the tables that have been found, in the order that they first were.
  const std::vector<const SourceConvention*>& conventions() const { return conventions_; }
  /// Has the sources of those tables looked at afresh, next time.
  void expire_catalogs() const;

 private:
  std::vector<Source*> sources_for(const TableName& name) const;
  std::optional<std::string> find_schema(Source& source, const TableName& name, Source::Look look) const;

  Engine& engine_;
  const Settings& settings_;
  const Cancellation& cancellation_;
  std::vector<Source*> sources_;
  std::vector<const SourceConvention*> conventions_;
};

}  // namespace tufa
