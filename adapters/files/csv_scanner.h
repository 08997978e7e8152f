#pragma once

#include "adapters/files/marks.h"
#include "adapters/files/records.h"

namespace tufa::files {

/// Splits text into rows, and those into fields. A quote is special only at the start of a field.
class CsvScanner {
 public:
  CsvScanner(char delimiter, std::optional<char> quote) : delimiter_(delimiter), quote_(quote.value_or('\n')) {}

  /// The text starts at a row, and has a window's slack. It ends the life of all earlier fields.
  void start(std::string_view text);
  /// Returns false if the text ends within the row. Throws if something follows a closing quote.
  bool scan_row();

  /// Of the row that was last scanned. Those with no quotes still have their blanks.
  std::span<const Cell> fields() const { return {fields_.data(), field_count_}; }
  bool is_blank() const;
  size_t line() const { return line_; }

  std::string_view rest() const { return rest_; }
  size_t next_line() const { return next_line_; }
  /// How many lines of the rest have a value. It stops counting at `enough`.
  size_t count_lines_left(size_t enough) const;
  /// Makes the last row the next one again.
  void put_back();

 private:
  const char* scan_quoted(const char* opening, Cell& field, size_t& line_breaks);

  char delimiter_;
  char quote_;  // A line break stands for none.
  std::optional<Marks> marks_;
  std::string_view rest_;
  const char* row_start_ = nullptr;
  size_t line_ = 0;
  size_t next_line_ = 1;
  std::vector<Cell> fields_;
  size_t field_count_ = 0;
  std::deque<std::string> unescaped_;
};

/// Without the blanks around it, unless it has quotes.
inline Cell trimmed(Cell field) {
  auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  if (field.kind != Cell::Kind::bare) return field;
  while (field.size > 0 && is_blank(field.data[field.size - 1])) --field.size;
  for (; field.size > 0 && is_blank(*field.data); --field.size) ++field.data;
  return field;
}

}  // namespace tufa::files
