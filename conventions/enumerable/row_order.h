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
  /// Those of the batch that come before the one row of `bound`.
  Selection rows_before(const Batch& batch, const Batch& bound) const;
  std::span<const Key> keys() const { return keys_; }

 private:
  std::vector<Key> keys_;
};

}  // namespace tufa
