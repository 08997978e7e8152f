#include "adapters/files/csv_scanner.h"

#include <algorithm>

#include "core/types/text.h"

namespace tufa::files {
namespace {

bool is_space_between(const char* first, const char* end) { return std::all_of(first, end, is_space); }

}  // namespace

void CsvScanner::start(std::string_view text) {
  rest_ = text;
  marks_.emplace(text, Marks::Wanted{delimiter_, quote_, '\n', '\r'});
  unescaped_.clear();
}

bool CsvScanner::scan_row() {
  const char* const end = rest_.data() + rest_.size();
  const char* start = rest_.data();
  const char* mark = nullptr;
  size_t line_breaks = 1;
  size_t count = 0;
  Marks marks = *marks_;  // A local one stays in registers.
  while (true) {
    if (mark = marks.next(); mark == nullptr) return false;
    Cell field({start, mark}, Cell::Kind::bare);
    if (*mark == quote_ && quote_ != '\n') [[unlikely]] {
      if (!is_space_between(start, mark)) continue;
      marks_ = marks;
      if (mark = scan_quoted(mark, field, line_breaks); mark == nullptr) return false;
      marks = *marks_;
    }
    if (count == fields_.size()) [[unlikely]]
      fields_.resize(2 * count + 1);
    fields_[count++] = field;
    start = mark + 1;
    if (*mark != delimiter_) break;
  }
  if (*mark == '\r' && start == end) return false;
  if (*mark == '\r' && *start == '\n') start = marks.next() + 1;
  marks_ = marks;
  field_count_ = count;
  row_start_ = std::exchange(rest_, {start, end}).data();
  line_ = std::exchange(next_line_, next_line_ + line_breaks);
  return true;
}

/// Returns the mark that ends the field.
const char* CsvScanner::scan_quoted(const char* opening, Cell& field, size_t& line_breaks) {
  bool has_escapes = false;
  const char* closing = nullptr;
  const char* after = nullptr;
  while (true) {
    if (closing = marks_->next(); closing == nullptr) return nullptr;
    if (*closing != quote_) {
      if (*closing == '\r' || (*closing == '\n' && closing[-1] != '\r')) ++line_breaks;
      continue;
    }
    if (after = marks_->next(); after == nullptr) return nullptr;
    if (after != closing + 1 || *after != quote_) break;
    has_escapes = true;
  }
  if (*after == quote_ || !is_space_between(closing + 1, after)) {
    throw SqlError(malformed_file, "a field goes on after its closing quote")
        .with_hint(R"(A quote within quotes is written twice. If quotes are plain text in this file, set quote = "".)");
  }
  field = {{opening + 1, closing}, Cell::Kind::quoted};
  if (has_escapes) {
    std::string& text = unescaped_.emplace_back();
    for (const char* each = opening + 1; each < closing; each += *each == quote_ ? 2 : 1) text += *each;
    field = {text, Cell::Kind::quoted};
  }
  return after;
}

bool CsvScanner::is_blank() const {
  return std::ranges::all_of(fields(), [](Cell field) { return trimmed(field).size == 0; });
}

size_t CsvScanner::count_lines_left(size_t enough) const {
  auto is_of_value = [&](char c) { return !is_space(c) && c != delimiter_ && c != quote_; };
  size_t count = 0;
  for (const char* at = rest_.begin(); count < enough; ++count) {
    if (count > 0) at = std::find_if(at, rest_.end(), [](char c) { return c == '\n' || c == '\r'; });
    if (at = std::find_if(at, rest_.end(), is_of_value); at == rest_.end()) break;
  }
  return count;
}

void CsvScanner::put_back() {
  rest_ = {row_start_, rest_.data() + rest_.size()};
  next_line_ = line_;
}

}  // namespace tufa::files
