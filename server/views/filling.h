#pragma once

#include <set>

#include "adapters/source.h"
#include "core/spill.h"
#include "optimizer/views/definition.h"
#include "server/views/materialized_config.h"

namespace tufa {

class Engine;

/// What one refresh leaves. It is const, and lasts for as long as a query reads it.
struct Filling {
  std::chrono::microseconds age() const {
    return std::chrono::duration_cast<std::chrono::microseconds>(Cancellation::Clock::now() - began);
  }
  bool is_outside() const { return !parts.empty() && held.empty(); }

  std::vector<Materialization> parts;                   // One, or the tiles of a lattice.
  std::vector<std::shared_ptr<const BatchStore>> held;  // The rows of each, unless a source has them.
  /// What the view's own name stands for. Null if that has to go by its query.
  TablePtr as_named;
  /// Those that its tables are of. It is of no use once a reload has replaced one.
  std::vector<std::shared_ptr<Source>> sources;
  std::set<std::string> names;            // Of the views and the tables that were looked up, in lower case.
  Cancellation::Clock::time_point began;  // None of its rows is older.
};

/// Computes the rows, or looks at the table that has them.
Filling fill(const std::shared_ptr<Engine>& engine, const MaterializedConfig& config, const Cancellation& cancellation);
/// Throws what `fill` would, as far as that can be told without computing any rows.
void check_can_fill(const std::shared_ptr<Engine>& engine, const MaterializedConfig& config,
                    const Cancellation& cancellation);

}  // namespace tufa
