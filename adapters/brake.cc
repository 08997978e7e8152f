#include "adapters/brake.h"

#include "core/workers.h"

namespace tufa {

bool Brake::engage(Lease& lease, Connection& connection) {
  std::scoped_lock lock(mutex_);
  if (is_pulled_) return false;
  lease_ = &lease;
  interrupt_ = connection.interrupter();
  return true;
}

void Brake::release() {
  std::scoped_lock lock(mutex_);
  if (lease_ != nullptr && is_pulled_) lease_->spoil();
  lease_ = nullptr;
  interrupt_ = nullptr;
  released_.notify_all();
}

void Brake::pull() {
  std::scoped_lock lock(mutex_);
  if (!is_pulled_.exchange(true) && lease_ != nullptr)
    run_on_worker([self = shared_from_this()] { self->interrupt_until_released(); });
}

// An interrupt that overtakes its statement is lost, hence the repeats.
void Brake::interrupt_until_released() {
  std::unique_lock lock(mutex_);
  for (std::chrono::milliseconds delay(100); lease_ != nullptr && delay < std::chrono::seconds(10); delay *= 4) {
    const std::function<void()> interrupt = interrupt_;
    lock.unlock();
    interrupt();
    lock.lock();
    released_.wait_for(lock, delay, [&] { return lease_ == nullptr; });
  }
  if (lease_ != nullptr) lease_->forfeit();
}

}  // namespace tufa
