#include "adapters/files/csv_records.h"

#include "adapters/files/csv_scanner.h"
#include "core/lists.h"
#include "core/types/text.h"

namespace tufa::files {
namespace {

/// In the last row, more words may follow the first.
bool looks_like_totals(std::span<const Cell> fields, bool is_last) {
  constexpr std::array<std::string_view, 11> words{"total",  "totals", "grand total", "sum",    "summe", "gesamt",
                                                   "totaal", "totale", "gesamtsumme", "totalt", "suma"};
  std::vector<std::string_view> filled = map_to_vector(fields, [](Cell field) { return trim_space(field.text()); });
  std::erase_if(filled, [](std::string_view field) { return field.empty() || field == "-"; });
  auto has_digit = [](std::string_view field) { return std::ranges::any_of(field, is_digit); };
  auto is_label = [&](std::string_view word) {
    const std::string_view more = filled[0].substr(std::min(word.size(), filled[0].size()));
    return equals_ignoring_case(filled[0].substr(0, word.size()), word) &&
           (more.empty() || more[0] == ':' || (is_last && more[0] == ' '));
  };
  return filled.size() > 1 && std::ranges::all_of(std::span(filled).subspan(1), has_digit) &&
         std::ranges::any_of(words, is_label);
}

class CsvRecords final : public Records {
 public:
  CsvRecords(TextWindow& window, const CsvShape& shape, std::vector<size_t> fields, const Settings& settings)
      : window_(window),
        shape_(shape),
        fields_(std::move(fields)),
        settings_(settings),
        scanner_(shape.delimiter, settings.quote) {
    block_.columns.resize(fields_.size());
    for (const std::string& word : settings.null_values) longest_null_ = std::max(longest_null_, word.size());
  }

  const Block& next(size_t most_rows) override {
    block_.lines.clear();
    for (std::vector<Cell>& cells : block_.columns) cells.resize(most_rows);
    for (scan(most_rows); block_.rows() == 0 && !window_.has_reached_end(); scan(most_rows))
      window_.extend(scanner_.next_line());
    if (block_.rows() == 0 && !window_.text().empty())
      throw window_.file().error_at(scanner_.next_line(), SqlError(malformed_file, "a quote is not closed"));
    for (std::vector<Cell>& cells : block_.columns) cells.resize(block_.rows());
    return block_;
  }

 private:
  void scan(size_t most_rows) {
    scanner_.start(window_.text());
    while (block_.rows() < most_rows && scan_row()) {
      if (scanner_.line() < shape_.data_line || is_blank() || is_past_totals_ || repeats_header()) continue;
      if (is_at_totals()) {
        if (!window_.has_reached_end()) {
          scanner_.put_back();
          break;
        }
        if (!settings_.skips_totals)
          fail("the row looks like totals",
               R"(Set totals = "skip" to end the table above it, or "keep" if it is data.)");
        is_past_totals_ = true;
        continue;
      }
      add_row();
    }
    window_.drop(window_.text().size() - scanner_.rest().size());
  }

  // A table of one column has "" for an empty value.
  bool is_blank() const {
    return scanner_.is_blank() && (shape_.names.size() > 1 || scanner_.fields()[0].kind != Cell::Kind::quoted);
  }

  // A few notes may follow them. Far from the end those are not looked for, since that would slow every row.
  bool is_at_totals() const {
    constexpr size_t near_end_bytes = 4096;
    if (settings_.skips_totals == false) return false;
    const size_t most_notes = scanner_.rest().size() <= near_end_bytes ? 3 : 0;
    const size_t notes = scanner_.count_lines_left(most_notes + 1);
    return notes <= most_notes && looks_like_totals(scanner_.fields(), notes == 0);
  }

  // As when files were joined, each with its byte-order mark.
  bool repeats_header() const {
    const std::span<const Cell> fields = scanner_.fields();
    const size_t width = shape_.required_fields;
    if (width < 2 || fields.size() < width || shape_.names[width - 1].empty()) return false;
    for (size_t i = width; i-- > 0;) {
      std::string_view text = trimmed(fields[i]).text();
      if (i == 0 && text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
      if (text != shape_.names[i]) return false;
    }
    return true;
  }

  bool scan_row() try { return scanner_.scan_row(); } catch (SqlError& error) {
    throw window_.file().error_at(scanner_.next_line(), std::move(error));
  }

  void add_row() {
    const std::span<const Cell> fields = scanner_.fields();
    if (fields.size() != shape_.names.size()) [[unlikely]]
      check_width(fields);
    const size_t row = block_.rows();
    for (size_t i = 0; i < fields_.size(); ++i) {
      const Cell cell = fields_[i] < fields.size() ? trimmed(fields[fields_[i]]) : Cell();
      block_.columns[i][row] = cell.size <= longest_null_ && stands_for_null(cell) ? Cell() : cell;
    }
    block_.lines.push_back(scanner_.line());
  }

  bool stands_for_null(Cell cell) const {
    return (cell.size == 0 && cell.kind != Cell::Kind::quoted) || contains(settings_.null_values, cell.text());
  }

  void check_width(std::span<const Cell> fields) const {
    const size_t width = shape_.names.size();
    const bool is_short = fields.size() < shape_.required_fields && !settings_.pads_rows;
    auto has_value = [](Cell field) { return trimmed(field).size > 0; };
    if (!is_short && std::ranges::none_of(fields.subspan(std::min(width, fields.size())), has_value)) return;
    fail(fmt::format("the row has {} field{}, and the table has {}", fields.size(), fields.size() == 1 ? "" : "s",
                     width),
         is_short ? "If the missing fields are NULL, set pad_rows = true."
                  : "Put quotes around a value that holds the delimiter, or set delimiter or header_line.");
  }

  [[noreturn]] void fail(std::string_view problem, std::string hint) const {
    throw window_.file().error_at(scanner_.line(), SqlError(malformed_file, "{}", problem).with_hint(std::move(hint)));
  }

  TextWindow& window_;
  const CsvShape& shape_;
  const std::vector<size_t> fields_;
  const Settings& settings_;
  size_t longest_null_ = 0;
  bool is_past_totals_ = false;
  CsvScanner scanner_;
  Block block_;
};

}  // namespace

std::unique_ptr<Records> read_csv(TextWindow& window, const CsvShape& shape, std::vector<size_t> fields,
                                  const Settings& settings) {
  return std::make_unique<CsvRecords>(window, shape, std::move(fields), settings);
}

}  // namespace tufa::files
