#pragma once

#include "conventions/enumerable/execution.h"
#include "conventions/enumerable/row_buffer.h"
#include "core/keys.h"

namespace tufa {

/// An ordering, resolved for rows of one layout.
class RowOrder {
 public:
  struct Key {
    size_t position;
    SortKey how;
    Comparer comparer;

    std::weak_ordering compare(const Vector& a, size_t i, const Vector& b, size_t j) const;
  };

  RowOrder(const Ordering& order, const ColumnList& layout, const Columns& columns);

  /// For batches whose columns are the keys, in order and of these types.
  RowOrder(const Ordering& order, std::span<const TypeId> types);

  /// By one column that has no NULLs.
  RowOrder(size_t position, TypeId type) : keys_{{position, {}, comparer(type)}} {}

  std::weak_ordering compare(const Batch& a, size_t row_of_a, const Batch& b, size_t row_of_b) const;
  std::weak_ordering compare(const RowBuffer& rows, size_t a, size_t b) const;

  /// The numbers of the buffer's first `count` rows in this order. Rows that tie stay as they came.
  std::vector<uint32_t> first_rows(const RowBuffer& rows, size_t count, const Cancellation& cancellation) const;
  /// What `first_rows` needs for each row of the buffer while it works.
  static constexpr size_t scratch_bytes_per_row = 28;

 private:
  std::vector<Key> keys_;
};

}  // namespace tufa
