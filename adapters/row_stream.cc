#include "adapters/row_stream.h"

#include <bit>

#include "core/lists.h"

namespace tufa {
namespace {

constexpr size_t full_batch_bytes = size_t{1} << 20;

// Measuring at every row would cost more than reading it.
bool is_full(const std::vector<Vector>& vectors, size_t rows) {
  if (rows == max_batch_rows) return true;
  if (rows % 64 != 0 && !std::has_single_bit(rows)) return false;
  size_t bytes = 0;
  for (const Vector& vector : vectors) bytes += vector.heap_bytes();
  return bytes >= full_batch_bytes;
}

}  // namespace

std::optional<Batch> RowStream::next() {
  auto vectors = map_to_vector(request_.columns, [](const ColumnInfo& column) { return Vector(column.type.id); });
  size_t rows = 0;
  while (!has_ended_ && (rows == 0 || !is_full(vectors, rows))) {
    has_ended_ = !advance();
    if (has_ended_) break;
    size_t column = 0;
    try {
      for (; column < vectors.size(); ++column) append(column, vectors[column]);
    } catch (SqlError& error) {
      error.message = fmt::format("{}: {}", column_name(column), error.message);
      throw;
    }
    ++rows;
  }
  return rows == 0 ? std::nullopt : std::optional(Batch::of(std::move(vectors), rows));
}

std::string RowStream::column_name(size_t column) const {
  const ColumnInfo& about = request_.columns[column];
  for (const TablePtr& table : request_.tables) {
    for (const TableColumn& stored : table->columns) {
      if (&stored == about.origin) return fmt::format(R"(column "{}" of table "{}")", stored.name, table->name);
    }
  }
  return fmt::format(R"(column "{}")", about.name);
}

SqlError RowStream::type_changed(size_t column) const {
  return {sqlstate::source_schema_changed, "{} is no longer of type {}", column_name(column),
          request_.columns[column].type.to_string()};
}

}  // namespace tufa
