#include "server/engine/stream_run.h"

#include <absl/cleanup/cleanup.h>

#include "core/lists.h"

namespace tufa {
namespace {

using namespace std::chrono_literals;

constexpr size_t usual_round_rows = 16 << 10;
constexpr size_t most_round_rows = 1 << 20;
constexpr auto pace = 50ms;  // Of rounds that are not full, since each may ask the sources of its tables.

struct Survey {
  void add(Rel rel) {
    awaited |= watermarks_of(rel);
    if (const auto* scan = rel.as<StreamScan>()) {
      StreamScan& all = scans.try_emplace(scan->watermark, *scan).first->second;
      all.outputs = (all.columns() | scan->columns()).list();
    }
    for (const Rel input : rel.inputs()) add(input);
  }

  std::map<ColumnId, StreamScan> scans;
  ColumnSet awaited;
};

}  // namespace

StreamRun::StreamRun(const SessionView& session, const PlannedQuery& planned, Execution& execution, QueryReader& reader,
                     TrackedQuery& tracked)
    : session_(session),
      planned_(planned),
      execution_(execution),
      reader_(reader),
      tracked_(tracked),
      tables_to_check_(planned.tables_to_check),
      setup_number_(session.setup->number()),
      arrivals_memory_(execution.memory, "a stream's messages"),
      output_(execution.memory, "a stream's result") {
  execution.stream = &state_;
  Survey survey;
  survey.add(planned.plan.rel);
  for (const auto& [name, scan] : survey.scans) {
    state_.input(name).layout = scan.outputs;
    scanned_.emplace_back(
        name, session.setup->source(scan.table->source),
        StreamRequest{scan.table, scan.outputs, scan.hints, execution.columns, survey.awaited.contains(name)},
        execution, *tracked.meter());
  }
  // A rule may have dropped a branch of a union. The floor of that is the least of its branches', which passes over
  // NULL.
  for (const ColumnId name : survey.awaited.list()) {
    if (!survey.scans.contains(name)) execution.parameters.emplace(name, Value::null(execution.columns[name].type));
  }
  for (auto& [source, tables] : tables_to_check_)
    std::erase_if(tables, [](const TablePtr& table) { return table->streaming.has_value(); });
  std::erase_if(tables_to_check_, [](const auto& entry) { return entry.second.empty(); });
  for (const auto& [source, tables] : tables_to_check_)
    session.setup->source(source).check_versions(tables, execution.cancellation);
  state_.is_over = scanned_.empty();  // No row could pass its filter.
  tracked.note_stream({});
}

std::optional<Batch> StreamRun::next() try {
  while (output_.size() == 0 && !state_.is_over) {
    output_.clear();
    wait_for_a_round();
    run_round();
    report(state_.is_over);
  }
  execution_.cancellation.check();
  return output_.size() > 0 ? std::optional(output_.pop_front()) : std::nullopt;
} catch (SqlError& error) {
  if (error.state != sqlstate::query_canceled) report(true);
  if (error.state == sqlstate::source_schema_changed) error.hint = "A stream cannot be planned again. Start another.";
  throw;
}

void StreamRun::wait_for_a_round() {
  if (session_.session.on_lull) session_.session.on_lull();
  for (Cancellation::Clock::duration pause = next_round_ - Cancellation::Clock::now();;) {
    pause > 0s ? execution_.cancellation.sleep_for(pause) : execution_.cancellation.check();
    if (session_.engine.is_stopping) throw SqlError(sqlstate::admin_shutdown, "the gateway is shutting down");
    follow_reloads();
    const News news = gather();
    if (news.has_rows || (news.has_watermark && state_.is_due())) {
      next_round_ = Cancellation::Clock::now() + (news.may_have_more ? 0ms : pace);
      return;
    }
    report(false);
    pause = news.may_have_more ? 1ms : 10ms;
  }
}

int64_t StreamRun::common_watermark() const {
  std::optional<int64_t> slowest;
  int64_t fastest = INT64_MIN;
  for (const auto& [name, intake] : scanned_) {
    if (intake.is_timed() && !intake.is_idle()) slowest = std::min(slowest.value_or(INT64_MAX), intake.watermark());
    fastest = std::max(fastest, intake.watermark());
  }
  return slowest.value_or(fastest);
}

// A round that goes over many old rows takes as many new ones, so that each costs no more.
StreamRun::News StreamRun::gather() {
  size_t room = std::clamp(state_.revisited_rows(), usual_round_rows, most_round_rows);
  size_t bytes = 0;
  News news;
  // The one that is behind goes first, and those with no watermark take turns.
  scanned_.splice(scanned_.end(), scanned_, scanned_.begin());
  scanned_.sort([](const Scanned& a, const Scanned& b) { return a.intake.watermark() < b.intake.watermark(); });
  for (auto& [name, intake] : scanned_) {
    const int64_t before = intake.watermark();
    Arrivals arrivals = intake.poll(room, common_watermark());
    for (const Batch& batch : arrivals.batches) {
      room -= std::min(room, batch.rows);
      bytes += batch.heap_bytes();
    }
    for (SqlError& warning : arrivals.warnings) warn(std::move(warning));
    if (arrivals.watermark) execution_.parameters.insert_or_assign(name, *arrivals.watermark);
    news.has_rows |= !arrivals.batches.empty();
    news.has_watermark |= intake.watermark() != before;
    news.may_have_more |= arrivals.may_have_more;
    state_.input(name).batches = std::move(arrivals.batches);
  }
  arrivals_memory_.resize(bytes);
  return news;
}

// All its rows are taken at once, so that a slow client holds no connection.
void StreamRun::run_round() {
  const absl::Cleanup end = [&] {
    state_.end_round();
    execution_.clear();
    reader_.clear();
    arrivals_memory_.resize(0);
  };
  const StreamPtr rows = execution_.start(planned_.plan, planned_.query.outputs);
  reader_.start(tables_to_check_);
  execution_.load_shipments();
  while (const std::optional<Batch> batch = rows->next()) output_.push_back(*batch);
}

void StreamRun::report(bool is_ending) {
  StreamProgress progress{tracked_.meter()->late, tracked_.meter()->malformed, state_.bytes()};
  for (auto& [name, intake] : scanned_) {
    for (SqlError& warning : intake.take_reports(is_ending)) warn(std::move(warning));
  }
  if (const int64_t watermark = common_watermark(); watermark != INT64_MIN) progress.watermark = TimestampTz{watermark};
  tracked_.note_stream(progress);
}

void StreamRun::warn(SqlError warning) {
  write_log(LogLevel::warning, "stream",
            {{"query", tracked_.id()}, {"warning", warning.message}, {"detail", warning.detail}});
  if (planned_.goes_past_grants) warning.detail.clear();
  session_.session.notify({"WARNING", std::move(warning)});
  if (session_.session.on_lull) session_.session.on_lull();
}

void StreamRun::follow_reloads() {
  const std::shared_ptr<Setup> now = session_.engine.setup();
  if (std::exchange(setup_number_, now->number()) == now->number()) return;
  const Rights rights = now->users().rights_of(session_.session.login());
  auto is_kept = [&](const auto& entry) {
    return std::ranges::count(now->sources(), &session_.setup->source(entry.first), &std::shared_ptr<Source>::get) > 0;
  };
  auto same_view = [](const View& a, const View& b) {
    return a.name == b.name && text_of(a.select) == text_of(b.select);
  };
  const bool has_its_rights =
      (rights.is_admin() || rights.grants() == session_.rights.grants()) &&
      (!planned_.goes_past_grants || std::ranges::equal(now->views(), session_.setup->views(), same_view));
  if (has_its_rights && std::ranges::all_of(planned_.tables, is_kept)) return;
  throw SqlError(sqlstate::admin_shutdown, "a reload has changed the stream's {}",
                 has_its_rights ? "sources" : "grants or views")
      .with_hint("Start it again.");
}

}  // namespace tufa
