#pragma once

#include <condition_variable>
#include <mutex>

#include "adapters/adapter.h"
#include "core/cancellation.h"

namespace tufa {

/// The connections to one source. There are never more than its limit, and they are opened only when needed.
class Pool {
 public:
  Pool(std::string source, std::shared_ptr<const Adapter> adapter, size_t limit)
      : source_(std::move(source)), adapter_(std::move(adapter)), limit_(limit) {}

  size_t in_use() const;

 private:
  friend class Lease;

  const std::string source_;
  const std::shared_ptr<const Adapter> adapter_;
  const size_t limit_;
  mutable std::mutex mutex_;
  std::condition_variable_any returned_;
  size_t in_use_ = 0;
  std::vector<std::unique_ptr<Connection>> idle_;
};

/// The right to one connection. Use and destroy it on a worker, since both may block.
class Lease {
 public:
  /// Waits for a free place in the pool, and throws SQLSTATE 53300 if none comes. It does not connect yet.
  Lease(std::shared_ptr<Pool> pool, const Cancellation& cancellation);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  /// Errors come out with the source's name. A connection may have died while it was idle: if it is lost in the first
  /// step, the step is run again on a new one. That saves a round trip to test each connection.
  void run(const std::function<void(Connection&)>& step);
  /// Keeps the connection from going back to the pool.
  void spoil() { is_spoiled_ = true; }

 private:
  std::shared_ptr<Pool> pool_;
  std::unique_ptr<Connection> connection_;
  bool may_be_stale_ = false;
  bool is_spoiled_ = false;
};

}  // namespace tufa
