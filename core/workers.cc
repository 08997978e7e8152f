#include "core/workers.h"

#include <deque>
#include <exception>
#include <memory>
#include <thread>
#include <utility>

#include "core/memory.h"

namespace tufa {
namespace {

class Workers {
 public:
  static Workers& instance() {
    // Never destroyed, since a thread that is stuck in a driver may outlive main().
    static auto* workers = new Workers;
    return *workers;
  }

  void submit(std::function<void()> task) {
    std::unique_lock lock(mutex_);
    if (threads_ == unfinished_) {
      std::thread([this] { work(); }).detach();
      ++threads_;
    }
    ++unfinished_;
    tasks_.push_back(std::move(task));
    lock.unlock();
    has_task_.notify_one();
  }

  bool wait_until_idle(std::chrono::milliseconds timeout) {
    std::unique_lock lock(mutex_);
    return idle_.wait_for(lock, timeout, [&] { return unfinished_ == 0; });
  }

 private:
  void work() {
    constexpr std::chrono::seconds idle_lifetime(10);
    std::unique_lock lock(mutex_);
    while (has_task_.wait_for(lock, idle_lifetime, [&] { return !tasks_.empty(); })) {
      std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      task = nullptr;  // What it owns may block, or submit tasks, as it is destroyed.
      lock.lock();
      if (--unfinished_ == 0) idle_.notify_all();
    }
    --threads_;
  }

  std::mutex mutex_;
  std::condition_variable has_task_;
  std::condition_variable idle_;
  std::deque<std::function<void()>> tasks_;
  size_t threads_ = 0;
  size_t unfinished_ = 0;  // Queued or running; never more than there are threads.
};

}  // namespace

void run_on_worker(std::function<void()> task) { Workers::instance().submit(std::move(task)); }

void await_on_worker(const Cancellation& cancellation, std::function<void()> task) {
  struct Outcome {
    std::mutex mutex;
    std::condition_variable_any changed;
    bool done = false;
    std::exception_ptr error;
  };
  auto outcome = std::make_shared<Outcome>();
  run_on_worker([outcome, task = std::move(task)] {
    try {
      task();
    } catch (...) {
      outcome->error = std::current_exception();
    }
    std::scoped_lock lock(outcome->mutex);
    outcome->done = true;
    outcome->changed.notify_one();
  });
  std::unique_lock lock(outcome->mutex);
  cancellation.wait(outcome->changed, lock, [&] { return outcome->done; });
  if (outcome->error) std::rethrow_exception(outcome->error);
}

void work_in_lanes(size_t lanes, const std::function<bool(size_t lane)>& step) {
  std::mutex mutex;
  std::condition_variable ended;
  size_t running = 0;
  std::exception_ptr error;
  std::atomic<bool> has_failed = false;
  auto work = [&](size_t lane) {
    try {
      while (!has_failed && step(lane)) continue;
    } catch (...) {
      if (!has_failed.exchange(true)) error = std::current_exception();
    }
  };
  std::unique_lock lock(mutex);
  try {
    for (; running + 1 < lanes; ++running) {
      run_on_worker([&, lane = running + 1, ceiling = allocation_ceiling] {
        const size_t own_ceiling = std::exchange(allocation_ceiling, ceiling);
        work(lane);
        allocation_ceiling = own_ceiling;
        const std::scoped_lock last(mutex);
        --running;
        ended.notify_one();
      });
    }
  } catch (...) {
    if (!has_failed.exchange(true)) error = std::current_exception();
  }
  lock.unlock();
  work(0);
  lock.lock();
  ended.wait(lock, [&] { return running == 0; });
  if (error) std::rethrow_exception(error);
}

bool wait_for_idle_workers(std::chrono::milliseconds timeout) { return Workers::instance().wait_until_idle(timeout); }

}  // namespace tufa
