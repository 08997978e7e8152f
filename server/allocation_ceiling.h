#pragma once

#include "core/memory.h"

namespace tufa {

/// Operators reserve what they keep, but not the values that they are still making, and one call of `repeat` can make
/// terabytes of those. So this program's `new` counts all large blocks. While a ceiling lives, a large `new` on its
/// thread throws std::bad_alloc if that count would pass it. It belongs inside the `try` that ends a query.
class AllocationCeiling {
 public:
  explicit AllocationCeiling(size_t bytes);
  /// The pool's limit, and some room for what is not reserved.
  explicit AllocationCeiling(const MemoryPool& pool);
  AllocationCeiling(const AllocationCeiling&) = delete;
  AllocationCeiling& operator=(const AllocationCeiling&) = delete;
  ~AllocationCeiling();

 private:
  size_t outer_;
};

}  // namespace tufa
