#include "server/engine/stream_intake.h"

#include "core/workers.h"

namespace tufa {

StreamIntake::StreamIntake(Source& source, const StreamRequest& request, const Execution& execution, Meter& meter)
    : source_(source), meter_(meter), memory_(execution.memory, "a stream's messages"), is_timed_(request.is_timed) {
  try {
    subscription_ = source.adapter().subscribe(request);
    await_on_worker(execution.cancellation, [own = subscription_] { own->open(); });
  } catch (const SqlError& error) {
    if (error.state == sqlstate::query_canceled) throw;
    throw named(error);
  }
  memory_.resize(subscription_->buffer_bytes());
}

StreamIntake::~StreamIntake() {
  try {
    run_on_worker([last = std::move(subscription_)]() mutable { last.reset(); });
  } catch (const std::exception&) {
    return;  // With no thread to be had, it has ended on this one.
  }
}

SqlError StreamIntake::named(SqlError error) const {
  error.source = source_.name();
  error.message = fmt::format(R"(source "{}": {})", error.source, error.message);
  return error;
}

Arrivals StreamIntake::poll(size_t most_rows, int64_t of_others) try {
  Arrivals arrivals = subscription_->poll(most_rows, of_others);
  size_t rows = 0;
  for (const Batch& batch : arrivals.batches) rows += batch.rows;
  for (Meter* meter : {&meter_, &source_.pool()->meter()}) {
    meter->add(rows, arrivals.bytes);
    meter->late += arrivals.late.count;
    meter->malformed += arrivals.malformed.count;
  }
  for (size_t i = 0; Arrivals::Skipped * more : {&arrivals.late, &arrivals.malformed}) {
    Arrivals::Skipped& all = unreported_.at(i++);
    if (all.count == 0) all.first = std::move(more->first);
    all.count += more->count;
  }
  for (SqlError& warning : arrivals.warnings) warning = named(warning);
  if (arrivals.watermark) watermark_ = arrivals.watermark->get<int64_t>();
  is_idle_ = arrivals.is_idle;
  return arrivals;
} catch (const SqlError& error) {
  throw named(error);
}

std::vector<SqlError> StreamIntake::take_reports(bool is_ending) {
  std::vector<SqlError> reports;
  const auto now = Cancellation::Clock::now();
  if (!is_ending && now - last_report_ < std::chrono::seconds(1)) return reports;
  for (size_t i = 0; const char* kind : {"late", "malformed"}) {
    const auto [count, first] = std::exchange(unreported_.at(i++), {});
    if (count == 0) continue;
    reports.push_back(named(left_out(count, kind)).with_detail(fmt::format("The first: {}.", first)));
    last_report_ = now;
  }
  return reports;
}

SqlError left_out(uint64_t count, std::string_view kind) {
  return {sqlstate::warning, "{} {} {} left out", count, kind, count == 1 ? "message was" : "messages were"};
}

}  // namespace tufa
