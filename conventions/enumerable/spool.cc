#include "conventions/enumerable/spool.h"

#include "conventions/enumerable/row_buffer.h"

namespace tufa {

Spool::Spool(Execution& execution, ColumnList layout)
    : layout_(std::move(layout)),
      types_(execution.types_of(layout_)),
      memory_(execution.memory, "rows that are read again") {}

Spool::Spool(Execution& execution, Rel input, const ColumnList& layout)
    : Spool(execution, execution.open(input, layout), layout) {}

Spool::Spool(Execution& execution, StreamPtr input, ColumnList layout) : Spool(execution, std::move(layout)) {
  input_ = std::move(input);
}

// A copy, since the batch may be a few rows of much larger vectors.
void Spool::add(const Batch& batch) {
  RowBuffer copy(types_);
  copy.append(batch);
  batches_.push_back(copy.select(Selection::range(0, batch.rows)));
  memory_.resize(memory_.bytes() + batches_.back().heap_bytes());
}

std::optional<Batch> Spool::batch(size_t number) {
  if (error_) std::rethrow_exception(error_);
  try {
    if (std::optional<Batch> more = number == batches_.size() && input_ != nullptr ? input_->next() : std::nullopt)
      add(*more);
  } catch (...) {
    error_ = std::current_exception();
    throw;
  }
  return number < batches_.size() ? std::optional(batches_[number]) : std::nullopt;
}

std::optional<Batch> SpoolStream::next() {
  std::optional<Batch> batch = spool_->batch(next_++);
  return batch ? std::optional(pick_(*batch)) : std::nullopt;
}

}  // namespace tufa
