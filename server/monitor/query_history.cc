#include "server/monitor/query_history.h"

#include "core/lists.h"
#include "core/types/text.h"

namespace tufa {
namespace {

QueryProgress without_traffic(QueryProgress progress) {
  progress.source_rows = progress.source_bytes = 0;
  return progress;
}

}  // namespace

void assign_abridged(std::string& to, std::string_view text) {
  constexpr size_t most_characters = 1024;
  to = text.size() <= most_characters ? text : text.substr(0, character_bytes(text, most_characters));
  if (!is_valid_text(to)) to = printable(to);
}

std::vector<QueryInfo> QueryHistory::queries(const Rights& viewer) const {
  std::vector<QueryInfo> seen;
  std::unique_lock lock(mutex_);
  for (size_t i = 0; i < ended_.size(); ++i) {
    if (const QueryInfo& info = ended_[(next_ended_ + i) % ended_.size()]; viewer.oversees(info.user))
      seen.push_back(info);
  }
  for (const auto& [id, query] : running_) {
    if (viewer.oversees(query->origin_.login.user)) query->describe(seen.emplace_back());
  }
  lock.unlock();
  std::ranges::reverse(seen);
  for (QueryInfo& info : seen) {
    if (!info.goes_past_grants || viewer.is_admin()) continue;
    info.progress = without_traffic(info.progress);
    if (info.stream) info.stream->watermark.reset();
  }
  return seen;
}

bool QueryHistory::cancel(uint64_t id, const Rights& asker) const {
  std::unique_lock lock(mutex_);
  const auto found = running_.find(id);
  if (found == running_.end() || !asker.oversees(found->second->origin_.login.user)) return false;
  found->second->is_cancelled_ = true;
  found->second->cancellation_.cancel();
  lock.unlock();
  write_log(LogLevel::info, "cancelling", {{"query", id}, {"by", asker.user}});
  return true;
}

Totals QueryHistory::totals() const {
  std::scoped_lock lock(mutex_);
  Totals totals = totals_;
  totals.running = running_.size();
  return totals;
}

void QueryHistory::note_error(const SqlError& error, const LogField& whose) {
  const std::string kind(error.state.error_class());
  std::unique_lock lock(mutex_);
  ++totals_.errors_by_class[kind];
  if (!error.source.empty() && (kind == "08" || kind == "HV")) ++totals_.failures_by_source[error.source];
  lock.unlock();
  if (!contains(operational_error_classes, kind)) return;
  write_log(LogLevel::warning, "request failed", {whose, {"sqlstate", error.state.code()}, {"error", error.message}});
}

TrackedQuery::TrackedQuery(QueryHistory& history, Origin origin, StatementText sql, Cancellation cancellation)
    : history_(history), origin_(std::move(origin)), sql_(std::move(sql)), cancellation_(std::move(cancellation)) {
  std::scoped_lock lock(history_.mutex_);
  id_ = ++history_.last_id_;
  history_.running_.emplace_hint(history_.running_.end(), id_, this);
}

TrackedQuery::~TrackedQuery() {
  try {
    end(is_cancelled_ ? QueryState::cancelled : QueryState::closed, nullptr);
  } catch (const std::exception&) {
    return;  // There was no memory for its line in the log.
  }
}

QueryProgress TrackedQuery::whole_progress() const {
  return {id_, std::chrono::duration_cast<std::chrono::microseconds>(Cancellation::Clock::now() - start_), rows_,
          meter_->rows, meter_->bytes};
}

QueryProgress TrackedQuery::progress() const {
  return goes_past_grants_ ? without_traffic(whole_progress()) : whole_progress();
}

void TrackedQuery::describe(QueryInfo& info) const {
  info.progress = whole_progress();
  info.state = state_;
  // Its sources have stopped, though its client has yet to find out.
  if (info.state == QueryState::paused && is_cancelled_) info.state = QueryState::cancelled;
  info.began = began_;
  info.session = origin_.session;
  info.user = origin_.login.user;
  info.client = origin_.login.client;
  assign_abridged(info.application, origin_.application);
  assign_abridged(info.sql, sql_.text);
  info.goes_past_grants = goes_past_grants_;
  info.stream = stream_;
}

void TrackedQuery::note_plan(Planned planned) {
  if (planned.goes_past_grants) goes_past_grants_ = true;
  planned_ = std::move(planned);
  resume();
}

void TrackedQuery::note_stream(const StreamProgress& progress) {
  std::scoped_lock lock(history_.mutex_);
  stream_ = progress;
}

void TrackedQuery::resume() {
  if (!has_ended(state_)) state_.store(QueryState::running, std::memory_order_relaxed);
}

void TrackedQuery::pause_after(size_t rows) {
  rows_.fetch_add(rows, std::memory_order_relaxed);
  if (!has_ended(state_)) state_.store(QueryState::paused, std::memory_order_relaxed);
}

void TrackedQuery::fail(const SqlError& error) {
  end(error.state == sqlstate::query_canceled ? QueryState::cancelled : QueryState::failed, &error);
}

void TrackedQuery::end(QueryState state, const SqlError* error) {
  if (has_ended(state_)) return;
  std::unique_lock lock(history_.mutex_);
  state_ = state;
  history_.running_.erase(id_);
  if (history_.ended_.size() < QueryHistory::most_ended) history_.ended_.emplace_back();
  QueryInfo& info = history_.ended_[history_.next_ended_];
  history_.next_ended_ = (history_.next_ended_ + 1) % QueryHistory::most_ended;
  describe(info);
  info.sqlstate = error != nullptr ? error->state.code() : std::string_view();
  assign_abridged(info.error, error != nullptr ? std::string_view(error->message) : std::string_view());

  const QueryProgress progress = info.progress;
  const double seconds = std::chrono::duration<double>(progress.elapsed).count();
  Totals& totals = history_.totals_;
  ++totals.ended.at(static_cast<size_t>(state));
  ++totals.by_time.at(std::ranges::lower_bound(Totals::bucket_seconds, seconds) - Totals::bucket_seconds.begin());
  totals.time += progress.elapsed;
  totals.rows += progress.rows;
  if (planned_) ++(planned_->is_reused ? totals.plans_reused : totals.plans_made);
  lock.unlock();
  log(progress, error);
}

// The text is whole, or a statement could hide from the audit behind a long comment.
void TrackedQuery::log(const QueryProgress& progress, const SqlError* error) const {
  const LogConfig config = log_config();
  const bool is_slow = config.slow_query.count() > 0 && progress.elapsed >= config.slow_query;
  if (!config.audits && !is_slow) return;
  std::vector<LogField> fields{{"query", id_},
                               {"session", static_cast<uint64_t>(origin_.session)},
                               {"user", origin_.login.user},
                               {"client", origin_.login.client},
                               {"application", origin_.application},
                               {"state", name_of(state_)},
                               {"ms", std::chrono::duration<double, std::milli>(progress.elapsed).count()},
                               {"rows", progress.rows},
                               {"source_rows", progress.source_rows},
                               {"source_bytes", progress.source_bytes}};
  if (planned_) fields.push_back({"tables", planned_->tables});
  if (error != nullptr) fields.insert(fields.end(), {{"sqlstate", error->state.code()}, {"error", error->message}});
  fields.push_back({"sql", sql_.text});
  if (config.audits) write_log_always(LogLevel::info, "audit", fields);
  if (is_slow) write_log_always(LogLevel::warning, "slow query", fields);
}

}  // namespace tufa
