#include "adapters/pool.h"

#include "core/error.h"

namespace tufa {

size_t Pool::in_use() const {
  std::scoped_lock lock(mutex_);
  return in_use_;
}

Lease::Lease(std::shared_ptr<Pool> pool, const Cancellation& cancellation) : pool_(std::move(pool)) {
  constexpr std::chrono::seconds patience(30);
  std::unique_lock lock(pool_->mutex_);
  auto has_room = [&] { return pool_->in_use_ < pool_->limit_; };
  if (!cancellation.wait(pool_->returned_, lock, has_room, Cancellation::Clock::now() + patience)) {
    throw SqlError(sqlstate::too_many_connections, R"(source "{}" has had no free connection for {} seconds)",
                   pool_->source_, patience.count())
        .with_hint("Raise its max_connections, or run fewer queries at once.");
  }
  ++pool_->in_use_;
  if (pool_->idle_.empty()) return;
  connection_ = std::move(pool_->idle_.back());
  pool_->idle_.pop_back();
  may_be_stale_ = true;
}

Lease::~Lease() {
  if (is_spoiled_) connection_.reset();
  std::scoped_lock lock(pool_->mutex_);
  if (connection_ != nullptr) pool_->idle_.push_back(std::move(connection_));
  --pool_->in_use_;
  pool_->returned_.notify_all();
}

void Lease::run(const std::function<void(Connection&)>& step) {
  const bool may_retry = std::exchange(may_be_stale_, false);
  try {
    if (connection_ == nullptr) connection_ = pool_->adapter_->connect();
    step(*connection_);
  } catch (...) {
    SqlError error = current_error();
    if (may_retry && error.state == sqlstate::connection_failure) {
      connection_.reset();
      return run(step);
    }
    spoil();
    error.message = fmt::format(R"(source "{}": {})", pool_->source_, error.message);
    throw SqlError(std::move(error));
  }
}

}  // namespace tufa
