#include "adapters/pool.h"

#include <absl/cleanup/cleanup.h>

namespace tufa {

Pool::Usage Pool::usage() const {
  std::scoped_lock lock(mutex_);
  return {in_use_, idle_.size(), waiters_.size(), waits_, time_waited_};
}

void Pool::retire() {
  std::vector<std::unique_ptr<Connection>> closing;  // Outside the lock, since that may block.
  std::scoped_lock lock(mutex_);
  is_retired_ = true;
  closing.swap(idle_);
}

bool Pool::has_place_to_spare() const {
  std::scoped_lock lock(mutex_);
  return in_use_ + std::max<size_t>(1, config_.max_connections / 4) < config_.max_connections;
}

SqlError Pool::no_free_connection(std::string_view reason) const {
  return SqlError(sqlstate::too_many_connections, R"(source "{}" has no free connection, {})", config_.name, reason)
      .with_hint("Raise its max_connections, or run fewer queries at once.");
}

std::unique_ptr<Connection> Pool::enter(const Cancellation& cancellation) {
  std::unique_lock lock(mutex_);
  if (in_use_ < config_.max_connections) {
    ++in_use_;
  } else {
    if (waiters_.size() >= config_.max_waiting)
      throw no_free_connection(fmt::format("and {} queries are waiting", waiters_.size()));
    Waiter waiter;
    const auto place = waiters_.insert(waiters_.end(), &waiter);
    const auto since = Cancellation::Clock::now();
    ++waits_;
    const absl::Cleanup give_up = [&] {
      time_waited_ += Cancellation::Clock::now() - since;
      if (!waiter.has_place) waiters_.erase(place);
    };
    if (!cancellation.wait(
            waiter.called, lock, [&] { return waiter.has_place; }, since + config_.wait_timeout))
      throw no_free_connection(fmt::format("after {} ms", config_.wait_timeout.count()));
  }
  if (idle_.empty()) return nullptr;
  std::unique_ptr<Connection> connection = std::move(idle_.back());
  idle_.pop_back();
  return connection;
}

void Pool::leave(std::unique_ptr<Connection> connection) {
  std::scoped_lock lock(mutex_);
  if (connection != nullptr && !is_retired_) idle_.push_back(std::move(connection));
  if (waiters_.empty()) {
    --in_use_;
    return;
  }
  waiters_.front()->has_place = true;
  waiters_.front()->called.notify_one();
  waiters_.pop_front();
}

std::unique_ptr<Connection> Pool::connect(const Cancellation& cancellation) {
  using namespace std::chrono_literals;
  const auto give_up_at = Cancellation::Clock::now() + 200ms;
  for (auto pause = 50ms;; pause *= 4) {
    try {
      return connect_once();
    } catch (SqlError& error) {
      const bool may_pass = error.state == sqlstate::cannot_connect;
      if (error.state == sqlstate::invalid_password) error.state = sqlstate::cannot_connect;  // It is not the client's.
      if (!may_pass || Cancellation::Clock::now() >= give_up_at) throw;
    }
    cancellation.sleep_for(pause);
  }
}

std::unique_ptr<Connection> Pool::connect_once() {
  constexpr std::chrono::seconds quiet_time(30);
  const std::optional<std::string> password = config_.password();
  std::unique_lock lock(mutex_);
  if (refusal_ && refusal_->password == password && Cancellation::Clock::now() < refusal_->until)
    throw SqlError(refusal_->error)
        .with_hint(fmt::format("The same password is tried only every {} seconds.", quiet_time.count()));
  lock.unlock();
  try {
    return adapter_->connect();
  } catch (const SqlError& error) {
    lock.lock();
    if (error.state == sqlstate::invalid_password)
      refusal_ = {password, error, Cancellation::Clock::now() + quiet_time};
    throw;
  }
}

Lease::Lease(std::shared_ptr<Pool> pool, Cancellation cancellation)
    : pool_(std::move(pool)),
      cancellation_(std::move(cancellation)),
      connection_(pool_->enter(cancellation_)),
      may_be_stale_(connection_ != nullptr) {}

std::vector<std::shared_ptr<Lease>> Lease::gather(const std::shared_ptr<Pool>& pool, size_t count,
                                                  const Cancellation& cancellation) {
  std::unique_lock lock(pool->mutex_);
  const auto patience = pool->config_.wait_timeout;
  if (!cancellation.wait(
          pool->gathered_, lock, [&] { return !pool->is_being_gathered_; }, Cancellation::Clock::now() + patience))
    throw pool->no_free_connection(fmt::format("after {} ms", patience.count()));
  pool->is_being_gathered_ = true;
  lock.unlock();
  const absl::Cleanup end_turn = [&] {
    const std::scoped_lock relock(pool->mutex_);
    pool->is_being_gathered_ = false;
    pool->gathered_.notify_all();
  };
  std::vector<std::shared_ptr<Lease>> leases;
  while (leases.size() < count) leases.push_back(std::make_shared<Lease>(pool, cancellation));
  return leases;
}

Lease::~Lease() {
  if (is_spoiled_ || pool_->is_retired_) connection_.reset();
  if (has_place_) pool_->leave(std::move(connection_));
}

void Lease::forfeit() {
  if (has_place_.exchange(false)) pool_->leave(nullptr);
}

void Lease::run(const std::function<void(Connection&)>& step) {
  const bool may_retry = std::exchange(may_be_stale_, false);
  try {
    if (connection_ == nullptr) connection_ = pool_->connect(cancellation_);
    step(*connection_);
  } catch (...) {
    SqlError error = current_error();
    if (may_retry && has_place_ && error.state == sqlstate::connection_failure) {
      connection_.reset();
      return run(step);
    }
    spoil();
    error.source = pool_->config_.name;
    error.message = fmt::format(R"(source "{}": {})", error.source, error.message);
    throw SqlError(std::move(error));
  }
}

}  // namespace tufa
