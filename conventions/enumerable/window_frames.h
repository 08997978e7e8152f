#pragma once

#include <array>

#include "conventions/enumerable/window_rows.h"

namespace tufa {

/// What is before the excluded rows, the row itself if only its ties are excluded, and what is after.
using FrameRows = std::array<RowRange, 3>;

/// Finds the partition, the peers and the frame of each row. It must be asked about them in order.
class FrameFinder {
 public:
  FrameFinder(WindowRows& input, const Frame& frame);

  RowRange partition_of(uint32_t row) { return partitions_.run_with(row); }
  RowRange peers_of(uint32_t row) { return peers_.run_with(row); }
  /// Counts on through all partitions.
  int64_t group_number(uint32_t row) {
    peers_of(row);
    return peers_.number();
  }
  FrameRows rows_for(uint32_t row);

 private:
  /// One end of the frames. It only moves on.
  struct Edge {
    Edge(WindowRows& input, const Frame& frame, const Frame::Bound& bound, bool is_end);

    Frame::Side side;
    bool is_end;
    std::optional<ColumnCursor> offsets;
    std::optional<ColumnCursor> keys;
    RunCursor groups;
    uint32_t row = 0;
  };

  /// The first row of the frame, or the one after its last.
  uint32_t place_of(Edge& edge, uint32_t row);
  uint32_t place_in_range(Edge& edge, uint32_t row);

  const Frame& frame_;
  const Ordering& order_;
  RunCursor partitions_;
  RunCursor peers_;
  Edge start_;
  Edge end_;
};

/// Computes one call, for one page of rows after another.
class WindowCallRun {
 public:
  virtual ~WindowCallRun() = default;
  virtual Column compute(RowRange rows) = 0;
};

std::unique_ptr<WindowCallRun> run_window_function(const Execution& execution, WindowRows& input,
                                                   const WindowCall& call);
std::unique_ptr<WindowCallRun> run_window_aggregate(const Execution& execution, WindowRows& input,
                                                    const WindowCall& call);

}  // namespace tufa
