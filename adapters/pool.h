#pragma once

#include <condition_variable>
#include <list>
#include <mutex>

#include "adapters/adapter.h"
#include "adapters/meter.h"
#include "core/cancellation.h"
#include "core/error.h"

namespace tufa {

/// The connections to one source. There are never more than its limit, and they are opened only when needed.
class Pool {
 public:
  Pool(SourceConfig config, std::shared_ptr<const Adapter> adapter)
      : config_(std::move(config)), adapter_(std::move(adapter)) {}

  struct Usage {
    size_t in_use = 0;
    size_t idle = 0;
    size_t waiting = 0;
    uint64_t waits = 0;  // These two count from the start.
    Cancellation::Clock::duration time_waited{};
  };
  Usage usage() const;
  Meter& meter() { return meter_; }
  /// Whether a place can be had, and leave a quarter of them for other queries.
  bool has_place_to_spare() const;
  /// From now on it keeps no connection that is not in use. Queries that have it can still finish.
  void retire();

 private:
  friend class Lease;

  struct Waiter {
    std::condition_variable_any called;
    bool has_place = false;
  };

  /// So that a wrong password is not tried until the source locks the account.
  struct Refusal {
    std::optional<std::string> password;
    SqlError error;
    Cancellation::Clock::time_point until;
  };

  SqlError no_free_connection(std::string_view reason) const;
  /// First come, first served. Returns an idle connection, if there is one.
  std::unique_ptr<Connection> enter(const Cancellation& cancellation);
  void leave(std::unique_ptr<Connection> connection);
  /// Tries a few times, for a source that is just restarting.
  std::unique_ptr<Connection> connect(const Cancellation& cancellation);
  std::unique_ptr<Connection> connect_once();

  const SourceConfig config_;
  const std::shared_ptr<const Adapter> adapter_;
  mutable std::mutex mutex_;
  size_t in_use_ = 0;
  bool is_being_gathered_ = false;
  std::condition_variable_any gathered_;
  std::list<Waiter*> waiters_;
  std::vector<std::unique_ptr<Connection>> idle_;
  std::optional<Refusal> refusal_;
  std::atomic<bool> is_retired_ = false;
  uint64_t waits_ = 0;
  Cancellation::Clock::duration time_waited_{};
  Meter meter_;
};

/// The right to one connection. Use and destroy it on a worker, since both may block.
class Lease {
 public:
  /// Waits for a free place in the pool, and throws SQLSTATE 53300 if none comes. It does not connect yet.
  Lease(std::shared_ptr<Pool> pool, Cancellation cancellation);
  /// Several at once. Queries take turns at this, or two could each hold a place that the other waits for.
  static std::vector<std::shared_ptr<Lease>> gather(const std::shared_ptr<Pool>& pool, size_t count,
                                                    const Cancellation& cancellation);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  /// Errors come out with the source's name. A connection may have died while it was idle: if it is lost in the first
  /// step, the step is run again on a new one. That saves a round trip to test each connection.
  void run(const std::function<void(Connection&)>& step);
  /// Null until a step has opened one, unless one was idle.
  Connection* connection() const { return connection_.get(); }
  void close_connection() { connection_.reset(); }
  /// Keeps the connection from going back to the pool.
  void spoil() { is_spoiled_ = true; }
  bool is_spoiled() const { return is_spoiled_; }
  /// Gives the place in the pool to others, since the connection hangs. It may be called on any thread.
  void forfeit();
  /// Whether another query is waiting for one.
  bool is_wanted() const { return pool_->usage().waiting > 0; }
  Meter& meter() const { return pool_->meter_; }
  const SourceConfig& source() const { return pool_->config_; }

 private:
  std::shared_ptr<Pool> pool_;
  Cancellation cancellation_;
  std::unique_ptr<Connection> connection_;
  bool may_be_stale_;
  bool is_spoiled_ = false;
  std::atomic<bool> has_place_ = true;
};

}  // namespace tufa
