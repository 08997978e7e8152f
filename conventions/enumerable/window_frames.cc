#include "conventions/enumerable/window_frames.h"

namespace tufa {

Partitions::Partitions(const Execution& execution, const Window& window, const ColumnList& layout, RowBuffer rows)
    : window(window), layout(layout), rows(std::move(rows)) {
  const RowOrder by_partition(window.partition, layout, execution.columns);
  const RowOrder by_order(window.order, layout, execution.columns);
  for (uint32_t row = 0; row < this->rows.size(); ++row) {
    const bool starts_partition = row == 0 || by_partition.compare(this->rows, row - 1, row) != 0;
    if (starts_partition) partition_starts.push_back(group_starts.size());
    if (starts_partition || by_order.compare(this->rows, row - 1, row) != 0) group_starts.push_back(row);
    partition_number.push_back(partition_starts.size() - 1);
    group_number.push_back(group_starts.size() - 1);
  }
  partition_starts.push_back(group_starts.size());
  group_starts.push_back(this->rows.size());
}

FrameRows FrameFinder::rows_for(uint32_t row) {
  const RowRange all{edge(frame_.start, false, row), edge(frame_.end, true, row)};
  if (frame_.exclusion == Frame::Exclusion::none) return {all};
  const RowRange gap = frame_.exclusion == Frame::Exclusion::row ? RowRange{row, row + 1} : input_.peers_of(row);
  const bool keeps_itself = frame_.exclusion == Frame::Exclusion::ties && row >= all.begin && row < all.end;
  return {{{all.begin, std::min(all.end, gap.begin)},
           {row, keeps_itself ? row + 1 : row},
           {std::max(all.begin, gap.end), all.end}}};
}

uint32_t FrameFinder::edge(const Frame::Bound& bound, bool is_end, uint32_t row) {
  const RowRange partition = input_.partition_of(row);
  if (bound.side == Frame::Side::unbounded) return is_end ? partition.end : partition.begin;
  if (frame_.unit == Frame::Unit::range && bound.value) return range_edge(input_.column(*bound.value), is_end, row);

  int64_t steps = bound.value ? std::min<int64_t>(input_.column(*bound.value).get<int64_t>(row), UINT32_MAX) : 0;
  steps = (bound.side == Frame::Side::preceding ? -steps : steps) + (is_end ? 1 : 0);
  if (frame_.unit == Frame::Unit::rows) return std::clamp<int64_t>(row + steps, partition.begin, partition.end);
  const uint32_t number = input_.partition_number[row];
  return input_.group_starts[std::clamp<int64_t>(input_.group_number[row] + steps, input_.partition_starts[number],
                                                 input_.partition_starts[number + 1])];
}

// A NULL key has a NULL limit, so its frame is its peers.
uint32_t FrameFinder::range_edge(const Vector& limits, bool is_end, uint32_t row) {
  const Vector& keys = input_.column(*frame_.key);
  const RowOrder::Key order{0, input_.window.order[0], comparer(keys.type())};
  const RowRange partition = input_.partition_of(row);
  uint32_t& edge = range_edges_.at(is_end ? 1 : 0);
  for (edge = std::max(edge, partition.begin); edge < partition.end; ++edge) {
    const auto side = order.compare(keys, edge, limits, row);
    if (is_end ? side > 0 : side >= 0) break;
  }
  return edge;
}

}  // namespace tufa
