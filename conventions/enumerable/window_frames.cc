#include "conventions/enumerable/window_frames.h"

namespace tufa {

FrameFinder::Edge::Edge(WindowRows& input, const Frame& frame, const Frame::Bound& bound, bool is_end)
    : side(bound.side), is_end(is_end), groups(input.starts_peers()) {
  if (bound.value) offsets.emplace(input, *bound.value);
  if (bound.value && frame.unit == Frame::Unit::range) keys.emplace(input, *frame.key);
}

FrameFinder::FrameFinder(WindowRows& input, const Frame& frame)
    : frame_(frame),
      order_(input.window().order),
      partitions_(input.starts_partition()),
      peers_(input.starts_peers()),
      start_(input, frame, frame.start, false),
      end_(input, frame, frame.end, true) {}

FrameRows FrameFinder::rows_for(uint32_t row) {
  const RowRange all{place_of(start_, row), place_of(end_, row)};
  if (frame_.exclusion == Frame::Exclusion::none) return {all};
  const RowRange gap = frame_.exclusion == Frame::Exclusion::row ? RowRange{row, row + 1} : peers_of(row);
  const bool keeps_itself = frame_.exclusion == Frame::Exclusion::ties && row >= all.begin && row < all.end;
  return {{{all.begin, std::min(all.end, gap.begin)},
           {row, keeps_itself ? row + 1 : row},
           {std::max(all.begin, gap.end), all.end}}};
}

uint32_t FrameFinder::place_of(Edge& edge, uint32_t row) {
  const RowRange partition = partition_of(row);
  if (edge.side == Frame::Side::unbounded) return edge.is_end ? partition.end : partition.begin;
  if (edge.keys) return place_in_range(edge, row);

  int64_t steps = edge.offsets ? std::min<int64_t>((*edge.offsets)[row].get<int64_t>(), UINT32_MAX) : 0;
  steps = (edge.side == Frame::Side::preceding ? -steps : steps) + (edge.is_end ? 1 : 0);
  const int64_t place =
      frame_.unit == Frame::Unit::rows ? row + steps : edge.groups.start_of(group_number(row) + steps);
  return std::clamp<int64_t>(place, partition.begin, partition.end);
}

// A NULL key has a NULL limit, so its frame is its peers.
uint32_t FrameFinder::place_in_range(Edge& edge, uint32_t row) {
  const ColumnCursor::Cell limit = (*edge.offsets)[row];
  const RowOrder::Key order{0, order_[0], comparer(limit.vector.type())};
  const RowRange partition = partition_of(row);
  for (edge.row = std::max(edge.row, partition.begin); edge.row < partition.end; ++edge.row) {
    const ColumnCursor::Cell key = (*edge.keys)[edge.row];
    const auto side = order.compare(key.vector, key.index, limit.vector, limit.index);
    if (edge.is_end ? side > 0 : side >= 0) break;
  }
  return edge.row;
}

}  // namespace tufa
