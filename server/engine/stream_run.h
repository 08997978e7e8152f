#pragma once

#include <list>

#include "adapters/query_reader.h"
#include "server/engine/planned_query.h"
#include "server/engine/stream_intake.h"

namespace tufa {

/// The rows of a SELECT STREAM. Whenever messages have come, or a window has closed, it runs the plan once more. Only
/// during such a round does it hold connections to the sources of its tables.
class StreamRun final : public Stream {
 public:
  /// It must not outlive any of these.
  StreamRun(const SessionView& session, const PlannedQuery& planned, Execution& execution, QueryReader& reader,
            TrackedQuery& tracked);

  std::optional<Batch> next() override;

 private:
  struct Scanned {
    ColumnId name;
    StreamIntake intake;
    Scanned(ColumnId name, Source& source, const StreamRequest& request, const Execution& execution, Meter& meter)
        : name(name), intake(source, request, execution, meter) {}
  };

  struct News {
    bool has_rows = false;
    bool has_watermark = false;
    bool may_have_more = false;
  };

  void wait_for_a_round();
  /// The least of those that are not idle, or else the greatest.
  int64_t common_watermark() const;
  News gather();
  void run_round();
  void report(bool is_ending);
  void warn(SqlError warning);
  /// Throws if a reload has taken away what it started with.
  void follow_reloads();

  const SessionView& session_;
  const PlannedQuery& planned_;
  Execution& execution_;
  QueryReader& reader_;
  TrackedQuery& tracked_;
  TablesBySource tables_to_check_;
  uint64_t setup_number_;
  StreamState state_;
  std::list<Scanned> scanned_;
  Reservation arrivals_memory_;
  BatchStore output_;
  Cancellation::Clock::time_point next_round_;
};

}  // namespace tufa
