#include "server/cli/output.h"

#include <fmt/format.h>

#include <iostream>

#include "core/lists.h"
#include "core/text_format.h"

namespace tufa {
namespace {

using Cell = std::optional<std::string>;
using Row = std::vector<Cell>;

void check_written(const std::ostream& out) {
  if (!out) throw SqlError(sqlstate::system_error, "cannot write the output");
}

template <class Visit>
void for_each_row(
    std::ostream& out, const Result& result, Visit visit, const std::function<void()>& hurry = [] {}) {
  if (result.is_stream) out.flush();
  while (std::optional<Batch> batch = result.next()) {
    for (size_t row = 0; row < batch->rows; ++row) {
      visit(map_to_vector(batch->columns, [&](const Column& column) {
        Cell cell;
        if (column.is_null(row)) return cell;
        text_writer(column.vector->type())(cell.emplace(), *column.vector, column.selection[row], result.style);
        return cell;
      }));
    }
    if (result.is_stream) {
      hurry();
      out.flush();
    }
    check_written(out);
  }
}

Row header_of(const Result& result) {
  return map_to_vector(result.columns, [](const ResultColumn& column) { return Cell(column.name); });
}

bool is_number(const ResultColumn& column) { return info(column.type.id).category == TypeCategory::number; }

bool is_finite_number(const Cell& cell, const ResultColumn& column) {
  return cell && is_number(column) && is_digit(cell->back());
}

/// Takes its widths from the first rows, so that a long result is not held in memory.
class TablePrinter {
 public:
  TablePrinter(std::ostream& out, const Result& result)
      : out_(out), columns_(result.columns), widths_(columns_.size()) {
    hold(header_of(result));
  }

  void add(const Row& row) {
    constexpr size_t rows_measured = 1000;
    ++count_;
    if (held_.empty()) return print(shown(row), true);
    hold(row);
    if (count_ == rows_measured) print_held_rows();
  }

  void stop_measuring() {
    if (!held_.empty()) print_held_rows();
  }

  void finish() {
    stop_measuring();
    out_ << fmt::format("({})\n", counted(count_, "row"));
  }

 private:
  static std::vector<std::string> shown(const Row& row) {
    return map_to_vector(row, [](const Cell& cell) { return printable(cell.value_or("")); });
  }

  void hold(const Row& row) {
    held_.push_back(shown(row));
    for (size_t i = 0; i < row.size(); ++i) widths_[i] = std::max(widths_[i], display_width(held_.back()[i]));
  }

  void print_held_rows() {
    print(held_[0], false);
    out_ << join(widths_, "+", [](size_t width) { return std::string(width + 2, '-'); }) << '\n';
    for (const std::vector<std::string>& row : std::span(held_).subspan(1)) print(row, true);
    held_.clear();
  }

  void print(const std::vector<std::string>& cells, bool aligns_numbers) {
    for (size_t i = 0; i < cells.size(); ++i) {
      std::string padding(widths_[i] - std::min(widths_[i], display_width(cells[i])), ' ');
      bool pads_left = aligns_numbers && is_number(columns_[i]);
      out_ << (i == 0 ? " " : " | ") << (pads_left ? padding : "") << cells[i]
           << (pads_left || i + 1 == cells.size() ? "" : padding);
    }
    out_ << '\n';
  }

  std::ostream& out_;
  const std::vector<ResultColumn>& columns_;
  std::vector<size_t> widths_;
  std::vector<std::vector<std::string>> held_;
  size_t count_ = 0;
};

/// Whether a spreadsheet may take a cell that starts so for a formula.
bool looks_like_formula(std::string_view text) {
  constexpr std::array signs{"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  return text.find_first_of("\t\r\n") == 0 ||
         std::ranges::any_of(signs, [&](const char* sign) { return trim_space(text).starts_with(sign); });
}

// As in PostgreSQL's COPY, NULL is nothing and the empty string is "". Guarded text is always in quotes, since some
// spreadsheets would start a new cell at a semicolon or a tab.
std::string csv_field(const Cell& cell, bool is_guarded) {
  if (!cell) return "";
  if (is_guarded) return enquote(looks_like_formula(*cell) ? "'" + *cell : *cell, '"');
  return cell->empty() || cell->find_first_of(",\"\r\n") != std::string::npos ? enquote(*cell, '"') : *cell;
}

void print_csv(std::ostream& out, const Result& result, bool escapes_formulas) {
  out << join(header_of(result), ",", [&](const Cell& name) { return csv_field(name, escapes_formulas); }) << '\n';
  for_each_row(out, result, [&](const Row& row) {
    for (size_t i = 0; i < row.size(); ++i)
      out << (i == 0 ? "" : ",") << csv_field(row[i], escapes_formulas && !is_finite_number(row[i], result.columns[i]));
    out << '\n';
  });
}

// JSON has no NaN and no infinity, so those are strings.
std::string json_value(const Cell& cell, const ResultColumn& column) {
  if (!cell) return "null";
  if (column.type.id == TypeId::boolean) return *cell == "t" ? "true" : "false";
  if (column.type.id == TypeId::jsonb || column.type.id == TypeId::json) return *cell;
  return is_finite_number(cell, column) ? *cell : json_string(*cell);
}

/// Most readers keep only the last of two equal keys, so a repeated name gets a number.
std::vector<std::string> json_keys(const Result& result) {
  const std::vector<std::string> names = map_to_vector(result.columns, &ResultColumn::name);
  std::vector<std::string> keys;
  for (const std::string& name : names) {
    std::string key = name;
    for (int n = 2; contains(keys, key) || (key != name && contains(names, key)); ++n)
      key = fmt::format("{}_{}", name, n);
    keys.push_back(key);
  }
  return map_to_vector(keys, json_string);
}

// The array is closed only if the result is complete. A stream has none, but an object on each line.
void print_json(std::ostream& out, const Result& result) {
  const std::vector<std::string> keys = json_keys(result);
  std::string_view before = "\n  ";
  if (!result.is_stream) out << '[';
  for_each_row(out, result, [&](const Row& row) {
    out << (result.is_stream ? "" : std::exchange(before, ",\n  ")) << '{';
    for (size_t i = 0; i < row.size(); ++i)
      out << (i == 0 ? "" : ", ") << keys[i] << ": " << json_value(row[i], result.columns[i]);
    out << (result.is_stream ? "}\n" : "}");
  });
  if (!result.is_stream) out << "\n]\n";
}

void print_place(std::ostream& out, std::string_view sql, size_t offset, size_t first_line) {
  constexpr size_t context = 60;  // In characters, on each side.
  std::string_view before = sql.substr(0, offset);
  std::string label = fmt::format("LINE {}: ", std::ranges::count(before, '\n') + first_line);
  before.remove_prefix(before.rfind('\n') + 1);
  if (size_t count = character_count(before); count > context) {
    before.remove_prefix(character_bytes(before, count - context));
    label += "...";
  }
  std::string_view rest = sql.substr(offset, sql.find_first_of("\r\n", offset) - offset);
  std::string_view after = rest.substr(0, character_bytes(rest, context));

  auto shown = [](std::string_view text) {
    std::string untabbed(text);
    std::ranges::replace(untabbed, '\t', ' ');
    return printable(untabbed);
  };
  std::string lead = label + shown(before);
  out << lead << shown(after) << (after == rest ? "\n" : "...\n") << std::string(display_width(lead), ' ') << "^\n";
}

}  // namespace

std::optional<OutputFormat> output_format_named(std::string_view name) {
  const size_t place = std::ranges::find(output_format_names, name) - output_format_names.begin();
  return place < output_format_names.size() ? std::optional(static_cast<OutputFormat>(place)) : std::nullopt;
}

void print_result(std::ostream& out, const Result& result, OutputStyle style) {
  if (style.format == OutputFormat::json) {
    print_json(out, result);
  } else if (style.format == OutputFormat::csv) {
    print_csv(out, result, style.escapes_formulas);
  } else {
    TablePrinter table(out, result);
    for_each_row(
        out, result, [&](const Row& row) { table.add(row); }, [&] { table.stop_measuring(); });
    table.finish();
  }
  check_written(out.flush());
}

void print_line(std::string_view text) { check_written(std::cout << text << '\n' << std::flush); }

void print_warning(const std::string& message) { std::cerr << "warning: " << printable(message) << '\n'; }

std::string counted(size_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

void print_error(std::ostream& out, const SqlError& error, std::string_view sql, size_t first_line) {
  out << "ERROR: " << printable(error.message);
  out << (error.state == sqlstate::config_file_error ? "\n" : fmt::format(" (SQLSTATE {})\n", error.state.code()));
  if (error.offset && std::cmp_less_equal(*error.offset, sql.size())) print_place(out, sql, *error.offset, first_line);
  if (!error.detail.empty()) out << "DETAIL: " << printable(error.detail) << '\n';
  if (!error.hint.empty()) out << "HINT: " << printable(error.hint) << '\n';
}

}  // namespace tufa
