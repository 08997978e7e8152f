#include "core/workers.h"

#include <deque>
#include <exception>
#include <memory>
#include <thread>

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

bool wait_for_idle_workers(std::chrono::milliseconds timeout) { return Workers::instance().wait_until_idle(timeout); }

}  // namespace tufa
