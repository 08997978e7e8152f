#include "conventions/enumerable/merged_rows.h"

#include "core/lists.h"

namespace tufa {

MergedRows::MergedRows(std::vector<StreamPtr> inputs, RowOrder order, std::vector<TypeId> types)
    : order_(std::move(order)),
      types_(std::move(types)),
      cursors_(map_to_vector(inputs, [](StreamPtr& input) { return Cursor{std::move(input)}; })),
      to_refill_(map_to_vector(cursors_, [](Cursor& cursor) { return &cursor; })) {}

bool MergedRows::is_later(const Cursor* a, const Cursor* b) const {
  const auto order = order_.compare(a->batch, a->row, b->batch, b->row);
  return order != 0 ? order > 0 : a > b;
}

// A batch ends where an input's does, so that rows never wait here for a slow source.
std::optional<Batch> MergedRows::next() {
  auto later = [&](const Cursor* a, const Cursor* b) { return is_later(a, b); };
  for (Cursor* cursor : std::exchange(to_refill_, {})) {
    std::optional<Batch> batch = cursor->input->next();
    cursor->batch = batch.value_or(Batch());
    cursor->row = 0;
    if (!batch) continue;
    heap_.push_back(cursor);
    std::ranges::push_heap(heap_, later);
  }
  if (heap_.empty()) return std::nullopt;

  std::vector<Vector> merged = map_to_vector(types_, [](TypeId type) { return Vector(type); });
  size_t rows = 0;
  while (to_refill_.empty() && rows < max_batch_rows) {
    std::ranges::pop_heap(heap_, later);
    Cursor* least = heap_.back();
    const size_t first = least->row++;
    const size_t end = std::min(least->batch.rows, first + max_batch_rows - rows);
    while (least->row < end && !later(least, heap_.front())) ++least->row;
    for (size_t i = 0; const Column& column : least->batch.columns)
      merged[i++].append(*column.vector, column.selection.indices().subspan(first, least->row - first));
    rows += least->row - first;
    if (least->row < least->batch.rows) {
      std::ranges::push_heap(heap_, later);
    } else {
      to_refill_.push_back(least);
      heap_.pop_back();
    }
  }
  return Batch::of(std::move(merged), rows);
}

}  // namespace tufa
