#include "core/memory.h"

#include "core/error.h"

namespace tufa {

bool Reservation::resize_within(size_t bytes, size_t limit) {
  size_t used = pool_->used_;
  do {
    if (bytes > bytes_ && (used > limit || bytes - bytes_ > limit - used)) return false;
  } while (!pool_->used_.compare_exchange_weak(used, used - bytes_ + bytes));
  bytes_ = bytes;
  return true;
}

void Reservation::resize(size_t bytes) {
  if (resize_within(bytes, pool_->limit_)) return;
  throw SqlError(sqlstate::out_of_memory, "out of memory for {}", purpose_)
      .with_detail(fmt::format("It needs {} kB, and the rest of the work holds {} kB of the {} kB allowed.",
                               bytes / 1024, (pool_->used_ - bytes_) / 1024, pool_->limit_ / 1024))
      .with_hint("Narrow the query, or raise memory_limit.");
}

bool Reservation::try_resize(size_t bytes) {
  const size_t limit = pool_->limit_;
  const bool is_small = bytes <= 8 * pool_->page_bytes();
  return bytes <= limit / 2 && resize_within(bytes, is_small ? limit / 8 * 7 : limit / 4 * 3);
}

bool Reservation::hold_growing(size_t bytes) {
  if (try_resize(2 * bytes)) return true;
  resize(bytes);
  return false;
}

}  // namespace tufa
