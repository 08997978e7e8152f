#pragma once

#include <limits>

#include "core/batch.h"

namespace tufa {

/// The numbers of integer keys that lie close together, as ids and dates mostly do: an array with a place for each
/// value in their range. It needs no hashing, and keys that come in order find their places in the cache.
class DenseKeys {
 public:
  static constexpr uint32_t absent = std::numeric_limits<uint32_t>::max();

  static bool takes(TypeId type);

  /// Widens the range to the column's values. Returns false if one is NULL.
  bool note(const Column& column);
  /// Whether the array has a place for all that has been noted.
  bool covers_range() const;
  bool is_worth_it(size_t key_count) const;
  /// Makes such an array, in which each of `known` has its position for its number.
  void rebuild(const Vector& known);
  void clear() { numbers_ = std::vector<uint32_t>(); }

  /// New keys get the numbers from `next` on, and their rows are added to `new_rows`.
  std::vector<uint32_t> insert(const Column& column, uint32_t next, std::vector<uint32_t>& new_rows);
  std::vector<uint32_t> find(const Column& column) const;
  size_t heap_bytes() const { return numbers_.capacity() * sizeof(uint32_t); }

 private:
  // Places wrap around, so no value overflows.
  uint64_t place_of(int64_t value) const { return static_cast<uint64_t>(value) - origin_; }
  uint64_t width() const { return static_cast<uint64_t>(greatest_) - static_cast<uint64_t>(least_); }

  int64_t least_ = std::numeric_limits<int64_t>::max();
  int64_t greatest_ = std::numeric_limits<int64_t>::min();
  uint64_t origin_ = 0;
  std::vector<uint32_t> numbers_;
};

}  // namespace tufa
