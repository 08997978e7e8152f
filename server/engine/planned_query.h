#pragma once

#include <atomic>

#include "server/catalog/system_catalog.h"
#include "server/engine/session.h"
#include "server/views/view_offers.h"

namespace tufa {

/// A query with its plan, and the algebra that both are made of. Once it is const, any number of threads may run it.
struct PlannedQuery {
  /// `explain` says what to keep for an explanation, if anything.
  PlannedQuery(SystemCatalog& system, TableFinder& finder, const QueryMaker& make, const ExplainStatement* explain)
      : PlannedQuery(system, finder, ViewOffers(system.session(), finder), make, explain) {}

  /// Whether the catalogs that it was planned from are still those that a new plan would use.
  bool is_current(const Setup& setup) const;
  /// The source that does all of the work in one statement, or null.
  const SourceConvention* only_source() const;

  const uint64_t catalog_changes;
  bool uses_occasion = false;  // Then it holds for one statement only.
  Builder builder;
  const Query query;
  std::vector<std::string> memo;
  std::vector<std::string> trace;
  const Plan plan;
  const std::vector<ResultColumn> columns;
  const ViewsOfPlan views;
  const TablesBySource tables;  // That the query names.
  const TablesBySource tables_to_check;
  const bool goes_past_grants;
  const Source::Expiry good_until;
  /// What `only_source` is asked, if there is one.
  const std::optional<ReadRequest> only_read;

  /// How many of its runs have been over at once, with few rows.
  mutable std::atomic<size_t> short_runs = 0;
  const uint64_t id;

 private:
  PlannedQuery(SystemCatalog& system, TableFinder& finder, ViewOffers offers, const QueryMaker& make,
               const ExplainStatement* explain);
};

}  // namespace tufa
