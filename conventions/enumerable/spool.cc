#include "conventions/enumerable/spool.h"

namespace tufa {

Spool::Spool(Execution& execution, ColumnList layout)
    : layout_(std::move(layout)), batches_(execution.memory, "rows that are read again") {}

Spool::Spool(Execution& execution, Rel input, const ColumnList& layout)
    : Spool(execution, execution.open(input, layout), layout) {}

Spool::Spool(Execution& execution, StreamPtr input, ColumnList layout) : Spool(execution, std::move(layout)) {
  input_ = std::move(input);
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
