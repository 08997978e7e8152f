#pragma once

#include "server/engine/planned_query.h"

namespace tufa {

/// A query as a client has written it.
struct SqlQuery {
  const SelectStatement& select;
  std::span<const Value> parameters;

  QueryMaker maker() const;
};

struct PlanInUse {
  std::shared_ptr<const PlannedQuery> planned;
  std::vector<Value> arguments;
  bool is_reused = false;
};

/// The plan that the cache has for the query, or else a new one, which may then be kept there.
PlanInUse reuse_or_plan(SystemCatalog& system, TableFinder& finder, const SqlQuery& query);

}  // namespace tufa
