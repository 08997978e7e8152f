#include "core/cancellation.h"

#include "core/error.h"

namespace tufa {

Cancellation Cancellation::with_timeout(Clock::duration timeout) const {
  Cancellation limited = *this;
  limited.deadline_ = std::make_shared<Deadline>(std::min(deadline(), Clock::now() + timeout));
  return limited;
}

void Cancellation::check() const {
  if (stop_.stop_requested()) throw SqlError(sqlstate::query_canceled, "canceling statement due to user request");
  if (const Clock::time_point end = deadline(); end != Clock::time_point::max() && Clock::now() >= end) {
    throw SqlError(sqlstate::query_canceled, "canceling statement due to statement timeout");
  }
}

void Cancellation::sleep_for(Clock::duration span) const {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  wait(
      never, lock, [] { return false; }, Clock::now() + span);
}

Cancellation::Link::Link(const Cancellation& follower, const Cancellation& leader)
    : follower_(follower), on_cancel_(leader.stop_.get_token(), [this] { follower_.cancel(); }) {
  *follower_.deadline_ = leader.deadline();
}

}  // namespace tufa
