#include "adapters/files/csv_shape.h"

#include <map>

#include "adapters/files/csv_scanner.h"
#include "adapters/files/guess.h"
#include "core/lists.h"
#include "core/types/text.h"

namespace tufa::files {
namespace {

constexpr size_t rows_looked_at = 200;

struct Row {
  size_t filled() const { return fields.size() - std::ranges::count(fields, ""); }

  std::vector<std::string> fields;
  size_t line;
  size_t next_line;
  bool is_like_prose;  // A blank follows each delimiter.
};

/// The first rows that are not blank, as one delimiter splits them.
struct Head {
  /// The number of fields in the rows that have most of them together.
  size_t usual_width() const {
    std::map<size_t, size_t> fields_by_width{{0, 0}};
    for (const Row& row : rows) fields_by_width[row.fields.size()] += row.fields.size();
    return std::ranges::max_element(fields_by_width, {}, [](const auto& entry) { return entry.second; })->first;
  }
  size_t usual_rows() const {
    return std::ranges::count(rows, usual_width(), [](const Row& row) { return row.fields.size(); });
  }

  char delimiter;
  std::vector<Row> rows;
  bool wants_more_text = false;
  std::optional<SqlError> error;  // What ended the rows.
};

Head read_head(const TextWindow& window, char delimiter, const Settings& settings) {
  const size_t first_line = settings.header_line > 0 ? *settings.header_line
                            : settings.header_line   ? settings.data_line.value_or(1)
                                                     : 1;
  Head head{delimiter};
  CsvScanner scanner(delimiter, settings.quote);
  try {
    for (scanner.start(window.text()); head.rows.size() < rows_looked_at && scanner.scan_row();) {
      if (scanner.is_blank() || scanner.line() < first_line) continue;
      auto text_of = [](Cell field) { return std::string(trim_space(field.text())); };
      auto is_spaced = [](Cell field) { return field.kind == Cell::Kind::bare && field.text().starts_with(' '); };
      head.rows.push_back({map_to_vector(scanner.fields(), text_of), scanner.line(), scanner.next_line(),
                           std::ranges::all_of(scanner.fields().subspan(1), is_spaced)});
    }
    head.wants_more_text = head.rows.size() < 3 && !window.has_reached_end();
    if (window.has_reached_end() && head.rows.empty() && !scanner.rest().empty())
      throw SqlError(malformed_file, "a quote is not closed");
  } catch (const SqlError& error) {
    head.error = window.file().error_at(scanner.next_line(), error);
  }
  return head;
}

// The best delimiter splits the most rows alike. Commas lose a tie, since they are the most common within values.
Head read_with_best_delimiter(const TextWindow& window, const Settings& settings) {
  Head best = read_head(window, settings.delimiter.value_or(','), settings);
  if (settings.delimiter) return best;
  size_t best_rows = best.usual_width() > 1 ? best.usual_rows() : 0;
  for (const char delimiter : {'|', ';', '\t'}) {
    if (delimiter == settings.quote) continue;
    Head head = read_head(window, delimiter, settings);
    const size_t width = head.usual_width();
    const size_t rows = head.usual_rows();
    if (width < 2 || rows < best_rows) continue;
    const bool is_throughout = 2 * rows > head.rows.size() || head.rows.back().fields.size() == width;
    if (head.rows[0].fields.size() == 1 && (rows < 2 || !is_throughout)) continue;
    best = std::move(head);
    best_rows = rows;
  }
  return best;
}

/// How many rows of titles and notes there are above the table.
size_t count_titles(const Head& head) {
  const size_t width = head.usual_width();
  size_t most_filled = 0;
  for (const Row& row : head.rows) most_filled = std::max(most_filled, row.fields.size() == width ? row.filled() : 0);
  size_t count = 0;
  for (size_t i = 0; i + 1 < head.rows.size(); ++i) {
    const Row& row = head.rows[i];
    const bool is_comment = row.fields[0].starts_with('#') && row.fields.size() != width;
    const bool is_sparse = 2 * row.filled() + (row.fields[0].empty() ? 1 : 0) <= most_filled;
    const bool may_be_note = row.filled() <= 2 && row.filled() < most_filled;
    if (!is_comment && !is_sparse && !may_be_note) break;
    const bool is_set_apart = head.rows[i + 1].line > row.next_line;
    if (is_set_apart || (count == i && (is_comment || is_sparse))) count = i + 1;
  }
  return count;
}

Guess guess_from(std::span<const Row> rows, size_t field, const Settings& settings) {
  Guess guess(settings);
  for (const Row& row : rows) {
    if (field < row.fields.size() && !row.fields[field].empty() && !contains(settings.null_values, row.fields[field]))
      guess.add({row.fields[field], Cell::Kind::bare});
  }
  return guess;
}

bool is_year(std::string_view field) {
  return field.size() == 4 && (field.starts_with("19") || field.starts_with("20"));
}

/// How the first of some rows compares with the others, field by field.
struct Likeness {
  Likeness(std::span<const Row> rows, const Settings& settings) {
    constexpr std::array<std::string_view, 9> gaps{"na", "n/a", "#n/a", "null", "none", "nan", "-", "?", "\\n"};
    for (size_t i = 0; i < rows[0].fields.size(); ++i) {
      const std::string& field = rows[0].fields[i];
      if (guess_from(rows.first(1), i, settings).is_typed()) {
        auto has_year = [&](const Row& row) { return i < row.fields.size() && is_year(row.fields[i]); };
        years += is_year(field) && (rows.size() == 1 || !std::ranges::all_of(rows, has_year)) ? 1 : 0;
        in_series += field == std::to_string(typed) || field == std::to_string(typed + 1) ? 1 : 0;
        ++typed;
      }
      auto is_field = [&](std::string_view gap) { return equals_ignoring_case(field, gap); };
      if (field.empty() || std::ranges::any_of(gaps, is_field)) continue;
      const bool is_of_text = !guess_from(rows.subspan(1), i, settings).is_typed();
      ++(is_of_text ? texts : guess_from(rows, i, settings).is_typed() ? fitting : odd);
    }
  }

  /// Nothing if it could be either.
  std::optional<bool> is_header() const {
    if (odd > 0 || typed == 0 || (years == typed && years > 1)) return true;
    return years == typed || (in_series == typed && typed > 1) ? std::nullopt : std::optional(false);
  }

  size_t typed = 0;      // Numbers, dates and the like.
  size_t years = 0;      // Of those, the years above other values,
  size_t in_series = 0;  // and those that count the columns.
  size_t texts = 0;      // Those above a column of text. The next two are of the others.
  size_t fitting = 0;
  size_t odd = 0;
};

/// Whether a line right above a table of text may be its header, with too few fields for the values.
bool may_head_text(const Row& title, std::span<const Row> table, const Likeness& likeness) {
  const bool is_one_word = title.fields[0].find_first_of(" =#") == std::string::npos;
  return likeness.odd == 0 && title.filled() == 1 && title.next_line == table[0].line &&
         (is_one_word || std::ranges::all_of(table, &Row::is_like_prose));
}

bool starts_with_header(const Head& head, size_t titles, const StoredFile& file, const Settings& settings) {
  const std::span<const Row> table = std::span(head.rows).subspan(titles);
  const Likeness likeness(table, settings);
  const std::optional<bool> is_header = likeness.is_header();
  if (!is_header) {
    throw file.error_at(
        table[0].line,
        SqlError(malformed_file, "the row may be the header or data")
            .with_hint(fmt::format("Set header_line = {} if it names the columns, or 0 if not.", table[0].line)));
  }
  if (titles > 0 && (!*is_header || may_head_text(head.rows[titles - 1], table, likeness))) {
    throw file.error_at(
        head.rows[titles - 1].line,
        SqlError(malformed_file, "the row may be a title or the header")
            .with_hint("Set header_line to the header's line, or to 0 with data_line if the file has none. "
                       R"(For one column whose values hold commas, set delimiter = "tab".)"));
  }
  return *is_header;
}

void refuse_second_header(std::span<const Row> data, const StoredFile& file, const Settings& settings) {
  if (data.size() < 3) return;
  const Likeness likeness(data, settings);
  if (likeness.fitting > 0 || likeness.odd == 0 || (likeness.odd == 1 && likeness.texts > 0)) return;
  throw file.error_at(
      data[0].line,
      SqlError(malformed_file, "the row looks like a second header, or a row of units")
          .with_hint(fmt::format("Set header_line = {0} if it names the columns, data_line = {1} to skip it, or "
                                 "data_line = {0} if it is data.",
                                 data[0].line, data[0].next_line)));
}

std::string name_from(const std::string& field, const Row& header, const StoredFile& file) {
  if (is_valid_text(field)) return normalized(field, "NFC");
  throw file.error_at(header.line, SqlError(sqlstate::invalid_byte_sequence, "the header is not text")
                                       .with_hint("Save the file as CSV, or set its encoding."));
}

}  // namespace

CsvShape CsvShape::of(TextWindow& window, const Settings& settings) {
  Head head = read_with_best_delimiter(window, settings);
  for (; head.wants_more_text; head = read_with_best_delimiter(window, settings)) window.extend(1);
  if (head.error && head.rows.empty()) throw SqlError(*head.error);
  CsvShape shape{head.delimiter};
  if (head.rows.empty()) return shape;
  for (const Row& row : head.rows) {
    if (row.fields.size() <= most_columns) continue;
    throw window.file().error_at(row.line,
                                 SqlError(sqlstate::too_many_columns, "the row has more than {} fields", most_columns));
  }

  const size_t titles = settings.header_line ? 0 : count_titles(head);
  const std::span<const Row> table = std::span(head.rows).subspan(titles);
  const bool has_header =
      settings.header_line ? settings.header_line > 0 : starts_with_header(head, titles, window.file(), settings);
  if (has_header && !settings.data_line) refuse_second_header(table.subspan(1), window.file(), settings);

  shape.data_line = std::max(settings.data_line.value_or(1), has_header ? table[0].next_line : table[0].line);
  for (const std::string& field : table[0].fields) {
    shape.names.push_back(has_header ? name_from(field, table[0], window.file()) : "");
    if (!field.empty()) shape.required_fields = shape.names.size();
  }
  return shape;
}

}  // namespace tufa::files
