#include "core/cancellation.h"

#include "core/error.h"

namespace tufa {

Cancellation Cancellation::with_timeout(Clock::duration timeout) const {
  Cancellation limited = *this;
  limited.deadline_ = std::min(deadline_, Clock::now() + timeout);
  return limited;
}

void Cancellation::check() const {
  if (stop_.stop_requested()) throw SqlError(sqlstate::query_canceled, "canceling statement due to user request");
  if (deadline_ != Clock::time_point::max() && Clock::now() >= deadline_) {
    throw SqlError(sqlstate::query_canceled, "canceling statement due to statement timeout");
  }
}

}  // namespace tufa
