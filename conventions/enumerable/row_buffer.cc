#include "conventions/enumerable/row_buffer.h"

#include <limits>

#include "core/error.h"
#include "core/lists.h"

namespace tufa {

RowBuffer::RowBuffer(std::span<const TypeId> types)
    : vectors_(map_to_vector(types, [](TypeId type) { return std::make_shared<Vector>(type); })) {}

void RowBuffer::append(const Batch& batch) {
  size_ += batch.rows;
  if (size_ >= std::numeric_limits<uint32_t>::max()) {
    throw SqlError(sqlstate::program_limit_exceeded, "too many rows to hold in memory");
  }
  for (size_t i = 0; i < vectors_.size(); ++i) {
    vectors_[i]->append(*batch.columns[i].vector, batch.columns[i].selection.indices());
  }
}

Batch RowBuffer::select(const Selection& rows) const {
  return {rows.size(), map_to_vector(vectors_, [&](const auto& vector) { return Column(vector, rows); })};
}

Batch RowBuffer::nulls(size_t count) const {
  return {count, map_to_vector(vectors_, [&](const auto& vector) { return Column::nulls(vector->type(), count); })};
}

size_t RowBuffer::heap_bytes() const {
  size_t bytes = 0;
  for (const auto& vector : vectors_) bytes += vector->heap_bytes();
  return bytes;
}

}  // namespace tufa
