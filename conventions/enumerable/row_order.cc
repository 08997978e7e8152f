#include "conventions/enumerable/row_order.h"

#include "core/lists.h"

namespace tufa {

RowOrder::RowOrder(const Ordering& order, const ColumnList& layout, const Columns& columns)
    : keys_(map_to_vector(order, [&](const SortKey& key) {
        return Key{position_of(key.column, layout), key, comparer(columns[key.column].type.id)};
      })) {}

RowOrder::RowOrder(const Ordering& order, std::span<const TypeId> types) {
  for (size_t i = 0; i < order.size(); ++i) keys_.push_back({i, order[i], comparer(types[i])});
}

std::weak_ordering RowOrder::Key::compare(const Vector& a, size_t i, const Vector& b, size_t j) const {
  bool a_null = a.is_null(i);
  bool b_null = b.is_null(j);
  if (a_null || b_null) return how.nulls_first ? b_null <=> a_null : a_null <=> b_null;
  return how.descending ? comparer(b, j, a, i) : comparer(a, i, b, j);
}

std::weak_ordering RowOrder::compare(const Batch& a, size_t row_of_a, const Batch& b, size_t row_of_b) const {
  for (const Key& key : keys_) {
    const Column& of_a = a.columns[key.position];
    const Column& of_b = b.columns[key.position];
    auto order = key.compare(*of_a.vector, of_a.selection[row_of_a], *of_b.vector, of_b.selection[row_of_b]);
    if (order != 0) return order;
  }
  return std::weak_ordering::equivalent;
}

std::weak_ordering RowOrder::compare(const RowBuffer& rows, size_t a, size_t b) const {
  for (const Key& key : keys_) {
    const Vector& values = rows.column(key.position);
    if (auto order = key.compare(values, a, values, b); order != 0) return order;
  }
  return std::weak_ordering::equivalent;
}

// Most rows are settled by the first key, in a loop that has its type.
Selection RowOrder::rows_before(const Batch& batch, const Batch& bound) const {
  const Key& key = keys_[0];
  const Column& leading = batch.columns[key.position];
  const Column& limit = bound.columns[key.position];
  std::vector<uint32_t> rows;
  with_native_type(leading.vector->type(), [&]<class T>(const T&) {
    const Reader<T> values(leading);
    const T last = Reader<T>(limit)[0];
    const bool has_nulls = leading.vector->has_nulls() || limit.is_null(0);
    for (uint32_t row = 0; row < batch.rows; ++row) {
      const auto order = sql_compare<T>(values[row], last);
      const bool is_after =
          (key.how.descending ? order < 0 : order > 0) && !(has_nulls && (leading.is_null(row) || limit.is_null(0)));
      if (!is_after && compare(batch, row, bound, 0) < 0) rows.push_back(row);
    }
  });
  return Selection(std::move(rows));
}

}  // namespace tufa
