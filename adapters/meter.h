#pragma once

#include <atomic>
#include <cstdint>

namespace tufa {

/// Counts what comes from sources, so that other threads can watch.
struct Meter {
  void add(uint64_t more_rows, uint64_t more_bytes) {
    rows.fetch_add(more_rows, std::memory_order_relaxed);
    bytes.fetch_add(more_bytes, std::memory_order_relaxed);
  }

  std::atomic<uint64_t> rows = 0;
  std::atomic<uint64_t> bytes = 0;
  // Of messages, those that no query was given.
  std::atomic<uint64_t> late = 0;
  std::atomic<uint64_t> malformed = 0;
};

}  // namespace tufa
