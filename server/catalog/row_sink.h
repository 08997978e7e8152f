#pragma once

#include <variant>

#include "conventions/source_convention.h"
#include "core/datum.h"
#include "core/memory.h"

namespace tufa {

/// A value for a column of a system table. Text is read as the column's type.
struct Cell {
  using Content = std::variant<std::monostate, int64_t, double, char, std::string_view, TimestampTz, const ArrayValue*>;

  template <class T>
  Cell(const char* column, const T& value) : column(column), content(convert(value)) {}

  const char* column;  // A literal.
  Content content;     // It views what it was made from.

 private:
  template <class T>
  static Content convert(const T& value) {
    if constexpr (requires { value.has_value(); }) {
      return value ? convert(*value) : Content();
    } else if constexpr (std::same_as<T, ArrayValue>) {
      return &value;
    } else if constexpr (std::same_as<T, char> || std::same_as<T, double> || std::same_as<T, TimestampTz>) {
      return value;
    } else if constexpr (std::integral<T> || std::same_as<T, Oid>) {
      return static_cast<int64_t>(value);
    } else {
      return std::string_view(value);
    }
  }
};

/// Takes the rows of one read of a system table, and then gives them as batches.
class RowSink final : public Stream {
 public:
  RowSink(ReadRequest request, Environment environment, std::shared_ptr<MemoryPool> memory);

  /// A column that is left out is NULL, or if it cannot be, zero, false or empty.
  void add(std::initializer_list<Cell> cells);
  std::optional<Batch> next() override;

 private:
  void match_columns(std::initializer_list<Cell> cells);
  void append(const Cell::Content& content, Vector& out) const;
  void finish_batch();

  ReadRequest request_;
  Environment environment_;
  Reservation memory_;
  std::vector<const char*> last_columns_;
  std::vector<std::optional<size_t>> cell_of_column_;  // For the columns that are wanted, in rows like the last.
  std::vector<Cell::Content> defaults_;
  std::vector<Vector> vectors_;
  size_t rows_ = 0;
  std::deque<Batch> batches_;
};

}  // namespace tufa
