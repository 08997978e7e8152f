#pragma once

#include "server/catalog/functions.h"
#include "server/catalog/system_catalog.h"
#include "server/engine/table_finder.h"

namespace tufa {

/// All that it takes to bind one statement.
struct StatementContext {
  StatementContext(const SessionView& session, const Cancellation& cancellation)
      : system(session, cancellation),
        tables(system.session(), system.cancellation()),
        builder(system.environment(), functions_in_a_session()) {}

  SystemCatalog system;
  TableFinder tables;
  Builder builder;
};

}  // namespace tufa
