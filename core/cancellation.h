#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>

namespace tufa {

/// Tells a statement's loops and waits when to give up: on request, or at a deadline. Copies share the request.
class Cancellation {
 public:
  using Clock = std::chrono::steady_clock;

  class Link;

  /// The same request, with a deadline that is at most `timeout` away.
  Cancellation with_timeout(Clock::duration timeout) const;

  /// May be called from any thread.
  void cancel() const { stop_.request_stop(); }
  /// Throws SQLSTATE 57014 once cancelled or past the deadline.
  void check() const;

  /// Or throws as `check` does.
  void sleep_for(Clock::duration span) const;
  /// Waits until `ready()`, or throws as `check` does. Returns false if `limit` comes first.
  template <class Ready>
  bool wait(std::condition_variable_any& changed, std::unique_lock<std::mutex>& lock, Ready ready,
            Clock::time_point limit = Clock::time_point::max()) const {
    while (!changed.wait_until(lock, stop_.get_token(), std::min(deadline(), limit), ready)) {
      check();
      if (Clock::now() >= limit) return false;
    }
    return true;
  }

 private:
  using Deadline = std::atomic<Clock::time_point>;

  Clock::time_point deadline() const { return deadline_->load(std::memory_order_relaxed); }

  mutable std::stop_source stop_;
  std::shared_ptr<Deadline> deadline_ = std::make_shared<Deadline>(Clock::time_point::max());
};

/// For as long as it lives, `follower` gives up when `leader` does. So a cursor answers to each statement that reads
/// it.
class Cancellation::Link {
 public:
  Link(const Cancellation& follower, const Cancellation& leader);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link() { *follower_.deadline_ = Clock::time_point::max(); }

 private:
  Cancellation follower_;
  std::stop_callback<std::function<void()>> on_cancel_;
};

}  // namespace tufa
