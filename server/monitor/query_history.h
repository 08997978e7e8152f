#pragma once

#include <array>
#include <map>
#include <vector>

#include "adapters/meter.h"
#include "core/cancellation.h"
#include "core/types/datetime.h"
#include "server/access/users.h"
#include "server/monitor/log.h"
#include "sql/statement.h"

namespace tufa {

/// One is paused while its client has yet to take the last rows, and closed if the client never takes them all.
enum class QueryState : uint8_t { planning, running, paused, done, failed, cancelled, closed };
inline constexpr std::array<std::string_view, 7> query_state_names{"planning", "running",   "paused", "done",
                                                                   "failed",   "cancelled", "closed"};
inline std::string_view name_of(QueryState state) { return query_state_names.at(static_cast<size_t>(state)); }
inline bool has_ended(QueryState state) { return state >= QueryState::done; }

struct QueryProgress {
  uint64_t id = 0;
  std::chrono::microseconds elapsed{};
  uint64_t rows = 0;  // Of its result.
  uint64_t source_rows = 0;
  uint64_t source_bytes = 0;
};

/// What tufa.streams has of a query besides.
struct StreamProgress {
  uint64_t late = 0;
  uint64_t malformed = 0;
  uint64_t state_bytes = 0;
  std::optional<TimestampTz> watermark;
};

/// A row of tufa.queries.
struct QueryInfo {
  QueryProgress progress;
  QueryState state = QueryState::planning;
  TimestampTz began{};
  int32_t session = 0;
  std::string user;
  std::string client;
  std::string application;
  std::string sql;  // Its start, if it is long.
  std::string sqlstate;
  std::string error;
  bool goes_past_grants = false;  // Then its user is not told what came from the sources.
  std::optional<StreamProgress> stream;
};

/// Those that an operator should know of.
inline constexpr std::array operational_error_classes{"08", "28", "53", "58", "HV", "XX"};

/// Since the start.
struct Totals {
  static constexpr std::array bucket_seconds{0.001, 0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0, 300.0};

  size_t running = 0;
  std::array<uint64_t, query_state_names.size()> ended{};
  std::array<uint64_t, bucket_seconds.size() + 1> by_time{};  // Each is in the first bucket that holds it.
  std::chrono::microseconds time{};
  uint64_t rows = 0;
  uint64_t plans_reused = 0;
  uint64_t plans_made = 0;
  std::map<std::string, uint64_t> errors_by_class;
  std::map<std::string, uint64_t> failures_by_source;
};

class TrackedQuery;

/// The queries that are running and the last that have ended, with the totals of all. All threads share it.
class QueryHistory {
 public:
  /// Those that `viewer` oversees: the running ones, then the others, each with the latest first.
  std::vector<QueryInfo> queries(const Rights& viewer) const;
  /// Returns false if none that `asker` oversees is running under that id.
  bool cancel(uint64_t id, const Rights& asker) const;
  Totals totals() const;
  /// Counts an error that a client is sent, and logs it if an operator should know of it.
  void note_error(const SqlError& error, const LogField& whose);

 private:
  friend class TrackedQuery;

  static constexpr size_t most_ended = 1000;

  mutable std::mutex mutex_;
  uint64_t last_id_ = 0;
  std::map<uint64_t, const TrackedQuery*> running_;
  std::vector<QueryInfo> ended_;  // A ring, whose strings are used again.
  size_t next_ended_ = 0;
  Totals totals_;
};

/// One query's entry in the history. The query's own thread changes it, and others may look.
class TrackedQuery {
 public:
  struct Origin {
    const Login& login;  // It outlives the query.
    int32_t session;
    std::string application;
  };

  TrackedQuery(QueryHistory& history, Origin origin, StatementText sql, Cancellation cancellation);
  TrackedQuery(const TrackedQuery&) = delete;
  TrackedQuery& operator=(const TrackedQuery&) = delete;
  ~TrackedQuery();

  /// Counts up from 1.
  uint64_t id() const { return id_; }
  const std::shared_ptr<Meter>& meter() const { return meter_; }
  /// As its user may see it.
  QueryProgress progress() const;

  struct Planned {
    bool is_reused = false;
    bool goes_past_grants = false;
    std::string tables;  // For the log, if that may want them.
  };
  void note_plan(Planned planned);
  void note_stream(const StreamProgress& progress);
  void resume();
  void pause_after(size_t rows);
  /// Only the first of these counts.
  void finish() { end(QueryState::done, nullptr); }
  void fail(const SqlError& error);

 private:
  friend class QueryHistory;

  QueryProgress whole_progress() const;
  void describe(QueryInfo& info) const;
  void end(QueryState state, const SqlError* error);
  void log(const QueryProgress& progress, const SqlError* error) const;

  QueryHistory& history_;
  const Origin origin_;
  const StatementText sql_;
  const Cancellation cancellation_;
  const TimestampTz began_ = current_instant();
  const Cancellation::Clock::time_point start_ = Cancellation::Clock::now();
  const std::shared_ptr<Meter> meter_ = std::make_shared<Meter>();
  uint64_t id_ = 0;
  std::atomic<QueryState> state_ = QueryState::planning;
  std::atomic<uint64_t> rows_ = 0;
  std::atomic<bool> goes_past_grants_ = false;
  mutable std::atomic<bool> is_cancelled_ = false;  // By its id.
  std::optional<Planned> planned_;
  std::optional<StreamProgress> stream_;  // Under the history's lock.
};

/// As much of a statement as is shown of it, as valid text.
void assign_abridged(std::string& to, std::string_view text);

}  // namespace tufa
