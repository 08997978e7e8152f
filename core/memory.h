#pragma once

#include <atomic>
#include <cstddef>
#include <limits>
#include <memory>

namespace tufa {

/// The memory that all queries share.
class MemoryPool {
 public:
  explicit MemoryPool(size_t limit = std::numeric_limits<size_t>::max()) : limit_(limit) {}

  size_t used() const { return used_; }

 private:
  friend class Reservation;

  const size_t limit_;
  std::atomic<size_t> used_ = 0;
};

/// A part of the pool, held by one operator or queue until it is destroyed.
class Reservation {
 public:
  /// `purpose` is a literal that completes "out of memory for ...".
  Reservation(std::shared_ptr<MemoryPool> pool, const char* purpose) : pool_(std::move(pool)), purpose_(purpose) {}
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { pool_->used_ -= bytes_; }

  size_t bytes() const { return bytes_; }
  /// Throws SQLSTATE 53200, and keeps the old size, if the pool has too little left.
  void resize(size_t bytes);

 private:
  std::shared_ptr<MemoryPool> pool_;
  const char* purpose_;
  size_t bytes_ = 0;
};

}  // namespace tufa
