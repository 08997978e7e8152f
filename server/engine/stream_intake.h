#pragma once

#include "adapters/source.h"
#include "conventions/streams/stream_state.h"
#include "conventions/streams/subscription.h"
#include "server/monitor/query_history.h"

namespace tufa {

/// One subscription of a running stream, and the account of what it has given and left out.
class StreamIntake {
 public:
  /// Blocks until it is open.
  StreamIntake(Source& source, const StreamRequest& request, const Execution& execution, Meter& meter);
  StreamIntake(const StreamIntake&) = delete;
  StreamIntake& operator=(const StreamIntake&) = delete;
  ~StreamIntake();

  /// Its errors and warnings name the source.
  Arrivals poll(size_t most_rows, int64_t of_others);
  /// For what has been left out, at most once a second unless the stream `is_ending`.
  std::vector<SqlError> take_reports(bool is_ending);

  bool is_timed() const { return is_timed_; }
  bool is_idle() const { return is_idle_; }
  /// The least integer while it has none.
  int64_t watermark() const { return watermark_; }

 private:
  SqlError named(SqlError error) const;

  Source& source_;
  Meter& meter_;
  std::shared_ptr<Subscription> subscription_;
  Reservation memory_;
  const bool is_timed_;
  bool is_idle_ = false;
  int64_t watermark_ = INT64_MIN;
  std::array<Arrivals::Skipped, 2> unreported_;  // The late ones, and the malformed ones.
  Cancellation::Clock::time_point last_report_;
};

/// A warning. `kind` is "late" or "malformed".
SqlError left_out(uint64_t count, std::string_view kind);

}  // namespace tufa
