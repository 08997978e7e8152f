#include "adapters/spark/catalog.h"

#include <absl/strings/str_replace.h>

#include <charconv>
#include <cmath>

#include "adapters/spark/dialect.h"

namespace tufa::spark {
namespace {

using enum TypeId;
using Reading = NativeColumn::Reading;

std::string full_name(const Table& table) { return dialect().quote(table.schema) + "." + dialect().quote(table.name); }

/// Each column's name and type. What follows them starts with a line that has no type.
TextRows declared_columns(Client& client, const Table& table) {
  TextRows rows = client.query("DESCRIBE TABLE " + full_name(table), std::array{text, text});
  rows.erase(std::ranges::find_if(rows, [](const TextRow& row) { return row[1].empty(); }), rows.end());
  return rows;
}

/// The number that follows `before` in a text.
std::optional<double> number_after(std::string_view before, std::string_view& text) {
  const size_t place = text.find(before);
  if (place == std::string_view::npos) return std::nullopt;
  double number = 0;
  const auto [end, failure] = std::from_chars(text.data() + place + before.size(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return failure == std::errc() ? std::optional(number) : std::nullopt;
}

std::pair<Type, Reading> type_from(std::string_view spelt) {
  static const std::map<std::string_view, TypeId> simple{
      {"boolean", boolean},        {"smallint", int2}, {"int", int4},     {"bigint", int8}, {"float", float4},
      {"double", float8},          {"string", text},   {"binary", bytea}, {"date", date},   {"timestamp", timestamptz},
      {"timestamp_ntz", timestamp}};
  if (simple.contains(spelt)) return {simple.at(spelt), Reading::as_it_is};
  if (spelt == "tinyint") return {int2, Reading::widened};
  const std::string_view name = spelt.substr(0, spelt.find_first_of("(< "));
  if (contains(std::array{"array", "map", "struct", "variant"}, name)) return {jsonb, Reading::as_json};
  const Reading of_strings =
      spelt.find("collate") == std::string_view::npos ? Reading::as_it_is : Reading::in_byte_order;
  const int size = static_cast<int>(number_after("(", spelt).value_or(0));
  if (name == "decimal")
    return {Type::numeric(size, static_cast<int>(number_after(",", spelt).value_or(0))), Reading::as_it_is};
  if (name == "char" && size > 0) return {Type::bpchar(size), Reading::padded};
  // Files that Spark has not written may hold longer values than a varchar's length.
  return {text, name == "string" || name == "varchar" ? of_strings : Reading::as_text};
}

// Each takes a round trip, so the first that was not analysed ends it.
void measure_columns(Client& client, Table& table) {
  constexpr size_t most_columns = 64;
  for (TableColumn& column : std::span(table.columns).first(std::min(table.columns.size(), most_columns))) {
    if (column.type.id == jsonb) continue;
    const std::string sql =
        fmt::format("DESCRIBE TABLE EXTENDED {} {}", full_name(table), dialect().quote(column.name));
    for (const TextRow& row : client.query(sql, std::array{text, text})) {
      std::string_view figure = row[1];
      const std::optional<double> number = number_after("", figure);
      if (row[0] == "distinct_count") column.distinct_values = number;
      if (row[0] == "avg_col_len") column.average_bytes = number;
      if (row[0] == "num_nulls" && number) column.distribution.null_share = std::min(1.0, *number / *table.rows);
    }
    if (!column.distinct_values) return;
  }
}

}  // namespace

std::vector<std::string> list_schemas(Client& client) {
  std::vector<std::string> names = first_column(client.query("SHOW NAMESPACES", std::array{text}));
  for (std::string& name : names) {
    if (name.size() > 2 && name.starts_with('`'))
      name = absl::StrReplaceAll(name.substr(1, name.size() - 2), {{"``", "`"}});
  }
  return names;
}

std::vector<std::string> list_tables(Client& client, const std::string& schema) {
  std::vector<std::string> names;
  for (const TextRow& row :
       client.query("SHOW TABLES IN " + dialect().quote(schema), std::array{text, text, boolean})) {
    if (const bool is_temporary = row[2] == "t"; !is_temporary) names.push_back(row[1]);
  }
  return names;
}

void describe_columns(Client& client, Table& table) {
  for (const TextRow& row : declared_columns(client, table)) {
    const auto [type, reading] = type_from(row[1]);
    table.columns.push_back({.name = row[0], .type = type, .native = NativeColumn{reading}});
  }
}

// A table that was never analysed has only the size of its files, and one of Hive's may not have that.
void measure_table(Client& client, Table& table) {
  constexpr double stored_bytes_of_a_value = 4;
  constexpr double guessed_rows = 1e7;
  constexpr std::string_view units = "BKMGTP";
  for (const TextRow& row : client.query("DESCRIBE TABLE EXTENDED " + full_name(table), std::array{text, text})) {
    std::string_view figures = row[1];
    if (row[0] == "Statistics") table.rows = number_after("bytes, ", figures);
  }
  if (table.rows > 0) return measure_columns(client, table);
  const std::string plan = client.query("EXPLAIN COST TABLE " + full_name(table), std::array{text}).at(0).at(0);
  std::string_view figures = plan;
  const std::optional<double> size = number_after("Statistics(sizeInBytes=", figures);
  const size_t unit = size && figures.size() > 1 ? units.find(figures[1]) : std::string_view::npos;
  const double row_bytes = stored_bytes_of_a_value * static_cast<double>(std::max<size_t>(1, table.columns.size()));
  table.rows = unit == std::string_view::npos ? guessed_rows : *size * std::pow(1024, unit) / row_bytes;
}

std::string version_of(Client& client, const Table& table) try {
  return join(declared_columns(client, table), "\n", [](const TextRow& row) { return join(row, " "); });
} catch (const SqlError& error) {
  if (error.state != sqlstate::source_schema_changed) throw;
  return "";
}

}  // namespace tufa::spark
