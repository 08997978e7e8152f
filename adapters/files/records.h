#pragma once

#include <deque>

#include "adapters/files/text_window.h"

namespace tufa::files {

/// As in PostgreSQL. Each costs a block of cells while a file is surveyed.
inline constexpr size_t most_columns = 1600;

/// A value as a file has it, but without its quotes and escapes.
struct Cell {
  enum class Kind : uint8_t { null, bare, quoted, json_string, json_number, json_boolean, json_array, json_object };

  Cell() = default;
  Cell(std::string_view text, Kind kind) : data(text.data()), size(text.size()), kind(kind) {}

  std::string_view text() const { return {data, size}; }
  bool is_of_json() const { return kind >= Kind::json_string; }
  bool is_nested() const { return kind >= Kind::json_array; }

  const char* data = nullptr;
  uint32_t size = 0;
  Kind kind = Kind::null;
};

/// Some rows, by column.
struct Block {
  size_t rows() const { return lines.size(); }

  std::vector<std::vector<Cell>> columns;
  std::vector<size_t> lines;
};

/// The rows of one file. It keeps only the cells of the fields that it was asked for.
class Records {
 public:
  virtual ~Records() = default;
  /// No rows at the end. The block and its cells last until the next call.
  virtual const Block& next(size_t most_rows) = 0;
};

}  // namespace tufa::files
