#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace tufa {

/// Tells a statement's loops and waits when to give up: on request, or at a deadline. Copies share the request.
class Cancellation {
 public:
  using Clock = std::chrono::steady_clock;

  /// The same request, with a deadline that is at most `timeout` away.
  Cancellation with_timeout(Clock::duration timeout) const;

  /// May be called from any thread.
  void cancel() const { stop_.request_stop(); }
  /// Throws SQLSTATE 57014 once cancelled or past the deadline.
  void check() const;

  /// Waits until `ready()`, or throws as `check` does. Returns false if `limit` comes first.
  template <class Ready>
  bool wait(std::condition_variable_any& changed, std::unique_lock<std::mutex>& lock, Ready ready,
            Clock::time_point limit = Clock::time_point::max()) const {
    if (changed.wait_until(lock, stop_.get_token(), std::min(deadline_, limit), ready)) return true;
    check();
    return false;
  }

 private:
  mutable std::stop_source stop_;
  Clock::time_point deadline_ = Clock::time_point::max();
};

}  // namespace tufa
