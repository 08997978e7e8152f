#include "adapters/row_stream.h"

#include "core/lists.h"

namespace tufa {
namespace {

constexpr size_t full_batch_bytes = size_t{768} << 10;

/// Says when some vectors hold enough. Any one row may be huge, so those whose values vary in size are measured at
/// each.
class Gauge {
 public:
  explicit Gauge(const std::vector<Vector>& vectors) {
    for (const Vector& vector : vectors) {
      if (const int size = info(vector.type()).size; size < 0) {
        varying_.push_back(&vector);
        fixed_row_bytes_ += sizeof(Numeric);
      } else {
        fixed_row_bytes_ += size;
      }
    }
  }

  bool is_full(size_t rows) const {
    size_t bytes = rows * fixed_row_bytes_;
    for (const Vector* vector : varying_) bytes += vector->varying_bytes();
    return rows == max_batch_rows || bytes >= full_batch_bytes;
  }

 private:
  std::vector<const Vector*> varying_;
  size_t fixed_row_bytes_ = 0;
};

}  // namespace

std::optional<Batch> RowStream::next() {
  if (has_ended_) return std::nullopt;
  auto vectors =
      map_to_vector(request_.columns, [&](const ColumnInfo& column) { return Vector(column.type.id, last_rows_); });
  const Gauge gauge(vectors);
  size_t rows = 0;
  while (!has_ended_ && (rows == 0 || !gauge.is_full(rows))) {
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
  last_rows_ = rows;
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
