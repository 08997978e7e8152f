#pragma once

#include "adapters/pool.h"

namespace tufa {

/// Stops, from another thread, what a worker is running at a source.
class Brake : public std::enable_shared_from_this<Brake> {
 public:
  /// The worker says that it is about to run something. Returns false, and it should not, if the brake has been pulled.
  bool engage(Lease& lease, Connection& connection);
  /// The worker says that it has ended. That comes before the lease's end. It spoils a lease that may be interrupted.
  void release();
  /// Returns at once. If the source does not react within seconds, the lease is forfeited.
  void pull();

  bool is_pulled() const { return is_pulled_; }

 private:
  void interrupt_until_released();

  std::mutex mutex_;
  std::condition_variable released_;
  Lease* lease_ = nullptr;  // While it is engaged.
  std::function<void()> interrupt_;
  std::atomic<bool> is_pulled_ = false;
};

}  // namespace tufa
