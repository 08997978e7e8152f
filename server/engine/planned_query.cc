#include "server/engine/planned_query.h"

#include "conventions/enumerable/enumerable.h"
#include "core/lists.h"
#include "core/polling.h"
#include "server/catalog/functions.h"
#include "server/engine/clusters.h"

namespace tufa {
namespace {

std::atomic<uint64_t> plan_count = 0;

uint64_t catalog_changes_in(const Setup& setup) {
  uint64_t sum = 0;
  for (const std::shared_ptr<Source>& source : setup.sources()) sum += source->catalog_changes();
  return sum;
}

Query bound_query(Builder& b, SystemCatalog& system, const TableFinder& finder, ViewOffers& offers,
                  const QueryMaker& make, bool is_explained) {
  const PollingScope polling(system.cancellation());
  Query query = make(b, offers);
  if (is_explained && finder.goes_past_grants()) {
    throw SqlError(sqlstate::insufficient_privilege,
                   "permission denied to explain a view of tables that are not granted");
  }
  return system.session().setup->with_tests_of_sources(b, std::move(query));
}

Plan find_plan(PlannedQuery& planned, SystemCatalog& system, const TableFinder& finder, ViewOffers& offers,
               const ExplainStatement* explain) {
  const PollingScope polling(system.cancellation());
  const Settings& settings = *system.session().settings;
  OptimizerOptions options = system.session().engine.optimizer_options();
  options.search = settings.search;
  append_all(options.disabled_rules, settings.disabled_rules);
  if (!settings.pushdown)
    options.disabled_rules.insert(options.disabled_rules.end(), rules_for_pushdown.begin(), rules_for_pushdown.end());
  if (planned.query.is_stream) options.disabled_rules.emplace_back(ShipmentFailed::rule);  // It cannot start again.
  if (!planned.query.is_stream) options.views = offers.for_rewriting();
  std::vector<const SourceConvention*> conventions = finder.conventions();
  for (const Materialization* view : options.views) {
    const auto* convention = dynamic_cast<const SourceConvention*>(view->table->convention);
    if (convention != nullptr && !contains(conventions, convention)) conventions.push_back(convention);
  }
  for (const SourceConvention* convention : conventions) {
    append_all(options.rules, convention->scan_rules());
    if (settings.pushdown) append_all(options.rules, convention->pushdown_rules());
  }
  options.search.cancellation = system.cancellation();
  if (explain != nullptr && explain->shows_trace) options.search.trace = &planned.trace;
  if (explain != nullptr && explain->shows_memo) options.search.memo = &planned.memo;
  if (planned.query.is_stream) return optimize(planned.builder, planned.query, enumerable(), options);
  return optimize_with_engines(planned.builder, planned.query, std::move(options), system.session(), conventions);
}

std::optional<ReadRequest> only_read_of(const Plan& plan, const Columns& columns) {
  const auto* converter = plan.rel.as<Converter>();
  if (converter == nullptr || has_cargo(*converter)) return std::nullopt;
  ReadRequest request = source_convention(*converter->input.traits().convention).request(*converter, columns);
  request.expected_rows = plan.estimate.rows;
  return request;
}

}  // namespace

PlannedQuery::PlannedQuery(SystemCatalog& system, TableFinder& finder, ViewOffers offers, const QueryMaker& make,
                           const ExplainStatement* explain)
    : catalog_changes(catalog_changes_in(*system.session().setup)),
      builder(system.environment().noting_use_of_occasion(uses_occasion), functions_in_a_session()),
      query(bound_query(builder, system, finder, offers, make, explain != nullptr)),
      plan(find_plan(*this, system, finder, offers, explain)),
      columns(finder.describe(query, builder.columns())),
      views(offers.used_by(plan)),
      tables(finder.found()),
      tables_to_check(views.tables_to_check(tables, plan)),
      goes_past_grants(finder.goes_past_grants()),
      good_until(std::min(finder.good_until(), views.good_until)),
      only_read(only_read_of(plan, builder.columns())),
      id(++plan_count) {}

bool PlannedQuery::is_current(const Setup& setup) const {
  return Cancellation::Clock::now() < good_until && catalog_changes == catalog_changes_in(setup) && views.is_current();
}

const SourceConvention* PlannedQuery::only_source() const {
  return only_read ? &source_convention(*plan.rel.inputs()[0].traits().convention) : nullptr;
}

}  // namespace tufa
