#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <filesystem>
#include <limits>
#include <memory>

namespace tufa {

/// What a program's own `new` is to heed on this thread, if it has one. Threads that help with a query take it over.
inline thread_local size_t allocation_ceiling = std::numeric_limits<size_t>::max();

/// Where rows go that do not fit in memory.
struct SpillSpace {
  std::filesystem::path directory;  // Empty for the system's own.
  size_t limit = std::numeric_limits<size_t>::max();
};

/// The memory that all queries share, and the disk that stands in for it.
class MemoryPool {
 public:
  explicit MemoryPool(size_t limit = std::numeric_limits<size_t>::max(), SpillSpace spill = {})
      : limit_(limit), spill_(std::move(spill)) {}

  size_t limit() const { return limit_; }
  size_t spill_limit() const { return spill_.limit; }
  size_t used() const { return used_; }
  size_t spilled() const { return spilled_; }
  /// How much to write or read at once. An operator that spills holds a few dozen such pages.
  size_t page_bytes() const { return std::clamp(limit_ / 512, size_t{4} << 10, size_t{256} << 10); }

 private:
  friend class Reservation;
  friend class SpillFile;

  const size_t limit_;
  const SpillSpace spill_;
  std::atomic<size_t> used_ = 0;
  std::atomic<size_t> spilled_ = 0;
};

/// A part of the pool, held by one operator or queue until it is destroyed.
class Reservation {
 public:
  /// `purpose` is a literal that completes "out of memory for ...".
  Reservation(std::shared_ptr<MemoryPool> pool, const char* purpose) : pool_(std::move(pool)), purpose_(purpose) {}
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { pool_->used_ -= bytes_; }

  const std::shared_ptr<MemoryPool>& pool() const { return pool_; }
  size_t bytes() const { return bytes_; }
  /// Throws SQLSTATE 53200, and keeps the old size, if the pool has too little left.
  void resize(size_t bytes);

  // These two are for what can spill, and so leaves room for others: it gets at most half of the pool, and none of the
  // last quarter, or if it is small, of the last eighth.

  bool try_resize(size_t bytes);
  /// For what grows by doubling, and now takes `bytes`. Returns false if there is no room for it to grow again.
  bool hold_growing(size_t bytes);

 private:
  bool resize_within(size_t bytes, size_t limit);

  std::shared_ptr<MemoryPool> pool_;
  const char* purpose_;
  size_t bytes_ = 0;
};

}  // namespace tufa
