#include "server/http/metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <fstream>

#include "core/spill.h"

// Queries count in plain structs of their own, which are read here only when someone asks.

namespace tufa {
namespace {

using enum prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

double seconds(std::chrono::duration<double> time) { return time.count(); }

class Page {
 public:
  /// Begins a family, to which `add` then adds.
  Page& family(prometheus::MetricType type, std::string name, std::string help) {
    families_.push_back({std::move(name), std::move(help), type});
    return *this;
  }

  template <class Number>
  prometheus::ClientMetric& add(Number value, Labels labels = {}) {
    prometheus::ClientMetric& metric = families_.back().metric.emplace_back();
    metric.label = std::move(labels);
    metric.counter.value = metric.gauge.value = static_cast<double>(value);
    return metric;
  }

  std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

void add_queries(Page& page, const Totals& totals) {
  page.family(Gauge, "tufa_queries_running", "Queries that have not ended.").add(totals.running);
  page.family(Counter, "tufa_queries_total", "Queries that have ended.");
  for (auto state = static_cast<size_t>(QueryState::done); state < totals.ended.size(); ++state)
    page.add(totals.ended.at(state), {{"state", std::string(query_state_names.at(state))}});

  auto& times =
      page.family(Histogram, "tufa_query_duration_seconds", "From planning to the last row.").add(0).histogram;
  times.sample_sum = seconds(totals.time);
  for (size_t i = 0; i < totals.by_time.size(); ++i) {
    times.sample_count += totals.by_time.at(i);
    times.bucket.push_back({times.sample_count, i < Totals::bucket_seconds.size()
                                                    ? Totals::bucket_seconds.at(i)
                                                    : std::numeric_limits<double>::infinity()});
  }
  page.family(Counter, "tufa_result_rows_total", "Rows of the queries that have ended.").add(totals.rows);

  // A series that first appears at 1 shows no increase, so those that call for an alert start at 0.
  std::map<std::string, uint64_t> errors = totals.errors_by_class;
  for (const char* kind : operational_error_classes) errors.try_emplace(kind);
  page.family(Counter, "tufa_errors_total", "Errors sent to clients, by the class of their SQLSTATE.");
  for (const auto& [kind, count] : errors) page.add(count, {{"class", kind}});
}

void add_sources(Page& page, const Setup& setup, const Totals& totals) {
  auto for_each = [&](prometheus::MetricType type, const char* name, const char* help,
                      const std::function<double(const Source&)>& value_of) {
    page.family(type, name, help);
    for (const std::shared_ptr<Source>& source : setup.sources())
      page.add(value_of(*source), {{"source", source->name()}});
  };
  for_each(Counter, "tufa_source_rows_total", "Rows read.",
           [](const Source& s) { return s.pool()->meter().rows.load(); });
  for_each(Counter, "tufa_source_bytes_total", "Bytes of rows read.",
           [](const Source& s) { return s.pool()->meter().bytes.load(); });
  for_each(Counter, "tufa_source_late_messages_total", "Messages that streams have left out as late.",
           [](const Source& s) { return s.pool()->meter().late.load(); });
  for_each(Counter, "tufa_source_malformed_messages_total", "Messages that queries have left out as malformed.",
           [](const Source& s) { return s.pool()->meter().malformed.load(); });
  for_each(Counter, "tufa_source_failures_total", "Requests that it has failed, other than by its data.",
           [&](const Source& s) {
             return totals.failures_by_source.contains(s.name()) ? totals.failures_by_source.at(s.name()) : 0;
           });
  for_each(Gauge, "tufa_pool_connections_in_use", "Connections that queries hold.",
           [](const Source& s) { return s.pool()->usage().in_use; });
  for_each(Gauge, "tufa_pool_connections_idle", "Open connections that none holds.",
           [](const Source& s) { return s.pool()->usage().idle; });
  for_each(Gauge, "tufa_pool_connections_limit", "max_connections.",
           [](const Source& s) { return s.config().max_connections; });
  for_each(Gauge, "tufa_pool_waiting", "Queries that wait for a connection.",
           [](const Source& s) { return s.pool()->usage().waiting; });
  for_each(Counter, "tufa_pool_waits_total", "Times that a query has had to wait.",
           [](const Source& s) { return s.pool()->usage().waits; });
  for_each(Counter, "tufa_pool_wait_seconds_total", "The time of the waits that have ended.",
           [](const Source& s) { return seconds(s.pool()->usage().time_waited); });
}

void add_views(Page& page, const Setup& setup) {
  const auto statuses =
      map_to_vector(setup.materialized_views(), [&](const auto& view) { return ViewStatus(*view, setup.sources()); });
  auto for_each = [&](prometheus::MetricType type, const char* name, const char* help,
                      const std::function<double(const ViewStatus&)>& value_of) {
    if (!statuses.empty()) page.family(type, name, help);
    for (const ViewStatus& status : statuses) page.add(value_of(status), {{"view", status.view.config().name}});
  };
  for_each(Gauge, "tufa_view_fresh", "1 while queries may use it.",
           [](const ViewStatus& s) { return s.freshness == "fresh"; });
  for_each(Gauge, "tufa_view_age_seconds", "Infinite while it has no rows.",
           [](const ViewStatus& s) { return s.age ? seconds(*s.age) : std::numeric_limits<double>::infinity(); });
  for_each(Gauge, "tufa_view_bytes", "What it holds in memory.", [](const ViewStatus& s) { return s.bytes; });
  for_each(Counter, "tufa_view_uses_total", "Queries that have read it.",
           [](const ViewStatus& s) { return s.view.uses(); });
  for_each(Counter, "tufa_view_refresh_failures_total", "Refreshes that have failed.",
           [](const ViewStatus& s) { return s.state.failures; });
}

size_t resident_bytes() {
  size_t all_pages = 0;
  size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

void add_memory(Page& page, const MemoryPool& memory) {
  page.family(Gauge, "tufa_memory_used_bytes", "What queries and materialized views have reserved.").add(memory.used());
  page.family(Gauge, "tufa_memory_limit_bytes", "memory_limit.").add(memory.limit());
  page.family(Gauge, "process_resident_memory_bytes", "The whole process's.").add(resident_bytes());
  page.family(Gauge, "tufa_spill_used_bytes", "In temporary files now.").add(memory.spilled());
  page.family(Counter, "tufa_spill_files_total", "Temporary files made.").add(spill_totals.files.load());
  page.family(Counter, "tufa_spill_bytes_total", "Written to temporary files.").add(spill_totals.bytes.load());
}

}  // namespace

std::string metrics_of(Engine& engine) {
  const std::shared_ptr<Setup> setup = engine.setup();
  const Totals totals = engine.history().totals();
  Page page;
  page.family(Gauge, "tufa_build_info", "Always 1.").add(1, {{"version", TUFA_VERSION}});
  page.family(Gauge, "tufa_last_reload_successful", "0 from a refused reload until the next good one.")
      .add(!engine.has_last_reload_failed());
  page.family(Gauge, "tufa_sessions", "Postgres connections and running gRPC queries.").add(engine.backends().count());
  add_queries(page, totals);
  add_sources(page, *setup, totals);
  add_views(page, *setup);
  add_memory(page, *engine.memory());
  page.family(Counter, "tufa_plan_cache_hits_total", "Queries that had a cached plan.").add(totals.plans_reused);
  page.family(Counter, "tufa_plan_cache_misses_total", "Queries that were planned.").add(totals.plans_made);
  page.family(Gauge, "tufa_plan_cache_bytes", "What the cache holds.").add(setup->plans().bytes());
  return page.text();
}

}  // namespace tufa
