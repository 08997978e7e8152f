#pragma once

#include <array>

#include "conventions/enumerable/row_order.h"
#include "optimizer/algebra/operators.h"

namespace tufa {

struct RowRange {
  uint32_t begin = 0;
  uint32_t end = 0;

  uint32_t size() const { return end > begin ? end - begin : 0; }
  bool operator==(const RowRange&) const = default;
};

/// Whole partitions of a window's input, in order.
struct Partitions {
  Partitions(const Execution& execution, const Window& window, const ColumnList& layout, RowBuffer rows);

  const Vector& column(ColumnId id) const { return rows.column(position_of(id, layout)); }
  RowRange partition_of(size_t row) const {
    return {group_starts[partition_starts[partition_number[row]]],
            group_starts[partition_starts[partition_number[row] + 1]]};
  }
  RowRange peers_of(size_t row) const { return {group_starts[group_number[row]], group_starts[group_number[row] + 1]}; }

  const Window& window;
  const ColumnList& layout;
  RowBuffer rows;
  // For each row. A group is of peers.
  std::vector<uint32_t> partition_number;
  std::vector<uint32_t> group_number;
  // These have the end of the last too.
  std::vector<uint32_t> partition_starts;  // As groups.
  std::vector<uint32_t> group_starts;      // As rows.
};

/// What is before the excluded rows, the row itself if only its ties are excluded, and what is after.
using FrameRows = std::array<RowRange, 3>;

/// Finds the frame of each row. It must be asked about them in order.
class FrameFinder {
 public:
  FrameFinder(const Partitions& input, const Frame& frame) : input_(input), frame_(frame) {}

  FrameRows rows_for(uint32_t row);

 private:
  /// The first row of the frame, or the one after its last.
  uint32_t edge(const Frame::Bound& bound, bool is_end, uint32_t row);
  uint32_t range_edge(const Vector& limits, bool is_end, uint32_t row);

  const Partitions& input_;
  const Frame& frame_;
  std::array<uint32_t, 2> range_edges_{};  // These only move on.
};

struct WindowResult {
  Column column(const Selection& rows) const;

  VectorPtr values;
  std::vector<uint32_t> positions;  // Of each row's value, if rows share them.
};

WindowResult compute_window_call(Execution& execution, const Partitions& input, const WindowCall& call);

}  // namespace tufa
