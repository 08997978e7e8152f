#include "conventions/enumerable/window_rows.h"

#include <climits>

#include "core/error.h"

namespace tufa {

WindowRows::WindowRows(const Execution& execution, const Window& window, const ColumnList& layout)
    : window_(window),
      layout_(layout),
      types_(execution.types_of(layout)),
      by_partition_(window.partition, layout, execution.columns),
      by_order_(window.order, layout, execution.columns),
      open_page_(types_),
      pages_(execution.memory, "a window"),
      memory_(execution.memory, "a window") {}

size_t WindowRows::add(const Batch& batch) {
  if (starts_peers_.size() + batch.rows > INT32_MAX)
    throw SqlError(sqlstate::program_limit_exceeded, "a partition of a window has too many rows");
  auto differs = [&](const RowOrder& order, size_t row) {
    return row > 0 ? order.compare(batch, row - 1, batch, row) != 0
                   : !last_row_ || order.compare(*last_row_, 0, batch, 0) != 0;
  };
  const size_t before = size();
  size_t taken = batch.rows;
  for (size_t row = 0; row < batch.rows; ++row) {
    starts_partition_.push_back(differs(by_partition_, row));
    starts_peers_.push_back(starts_partition_.back() || differs(by_order_, row));
    if (starts_partition_.back() && before + row > 0) taken = row;
  }
  starts_partition_.resize(before + taken);
  starts_peers_.resize(before + taken);
  last_row_ = batch.slice(batch.rows - 1, 1);

  for (size_t first = 0; first < taken;) {
    const size_t count = std::min(taken - first, page_rows - open_page_.size());
    open_page_.append(batch.slice(std::exchange(first, first + count), count));
    if (open_page_.size() == page_rows) finish();
  }
  memory_.resize(open_page_.heap_bytes() + 2 * starts_peers_.capacity() / CHAR_BIT);
  return taken;
}

void WindowRows::finish() {
  const RowBuffer page = std::exchange(open_page_, RowBuffer(types_));
  if (page.size() > 0) pages_.push_back(page.select(Selection::range(0, page.size())));
}

// A call looks at a few places at once: the current row, and the ends of its frame.
const Batch& WindowRows::page(uint32_t number) {
  constexpr size_t most_recent = 6;
  for (const auto& [its_number, batch] : recent_pages_) {
    if (its_number == number) return batch;
  }
  if (recent_pages_.size() == most_recent) recent_pages_.pop_front();
  return recent_pages_.emplace_back(number, pages_[number]).second;
}

void RunCursor::step() {
  run_.begin = run_.end++;
  while (run_.end < starts_.size() && !starts_[run_.end]) ++run_.end;
  ++number_;
}

uint32_t RunCursor::start_of(int64_t number) {
  while (number_ < number && run_.end < starts_.size()) step();
  return number_ < number ? run_.end : run_.begin;
}

}  // namespace tufa
