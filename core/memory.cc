#include "core/memory.h"

#include "core/error.h"

namespace tufa {

void Reservation::resize(size_t bytes) {
  size_t used = pool_->used_;
  do {
    if (bytes > bytes_ && bytes - bytes_ > pool_->limit_ - used) {
      throw SqlError(sqlstate::out_of_memory, "out of memory for {}", purpose_)
          .with_detail(fmt::format("It needs {} kB, and the rest of the work holds {} kB of the {} kB allowed.",
                                   bytes / 1024, (used - bytes_) / 1024, pool_->limit_ / 1024))
          .with_hint("Narrow the query, or raise memory_limit.");
    }
  } while (!pool_->used_.compare_exchange_weak(used, used - bytes_ + bytes));
  bytes_ = bytes;
}

}  // namespace tufa
