#pragma once

#include "optimizer/algebra/table.h"
#include "optimizer/hep/hep.h"
#include "optimizer/metadata/metadata.h"
#include "optimizer/volcano/search.h"

namespace tufa {

struct Materialization;

/// The rewrites that always pay, ending with joins gathered into groups.
Program normalizing_program();

struct OptimizerOptions {
  /// For the memo: those of each convention that the plan may use, and any others.
  Rules rules;
  Program program = normalizing_program();
  /// Asked before Tufa's own.
  MetadataProviders providers;
  std::vector<std::string> disabled_rules;
  SearchOptions search;
  /// Those that the plan may read in place of tables. `rules` has those of their conventions.
  std::vector<const Materialization*> views;
  /// Told the name of each rule that finds something.
  std::function<void(std::string_view rule)> on_fired;

  /// Of all the rules that these options bring, sorted.
  std::vector<std::string> rule_names() const;
};

/// Runs the program, then finds the cheapest plan that ends in `target`.
Plan optimize(Builder& b, const Query& query, const Convention& target, const OptimizerOptions& options);

/// Those that it scans, in its subqueries too.
std::vector<TablePtr> tables_in(const Plan& plan);

}  // namespace tufa
