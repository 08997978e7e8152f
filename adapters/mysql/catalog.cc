#include "adapters/mysql/catalog.h"

#include "core/lists.h"
#include "core/types/scalar_text.h"

namespace tufa::mysql {
namespace {

using Row = std::vector<std::string>;

constexpr std::string_view column_fields =
    "column_name, data_type, column_type, is_nullable, character_maximum_length, numeric_precision, numeric_scale, "
    "character_set_name, collation_name";
enum ColumnField { name, data_type, column_type, is_nullable, length, precision, scale, character_set, collation };

std::string in_schema(const std::string& schema) {
  return "table_schema = " + (schema.empty() ? "DATABASE()" : text_literal(schema));
}

/// information_schema may compare names without regard to case, though tables can differ by it alone.
std::vector<Row> about(const Client& client, const Table& table, std::string_view view, std::string_view fields,
                       std::string_view rest = "") {
  std::vector<Row> rows =
      client.query(fmt::format("SELECT {}, table_name FROM information_schema.{} WHERE {} AND table_name = {} {}",
                               fields, view, in_schema(table.schema), text_literal(table.name), rest));
  std::erase_if(rows, [&](const Row& row) { return row.back() != table.name; });
  return rows;
}

int64_t number_in(const std::string& text) { return text.empty() ? 0 : parse_number<int64_t>(text); }

bool is_unsigned(const Row& column) {
  return column[column_type].find(" unsigned") != std::string::npos || column[data_type] == "bit";
}

Type type_from(const Row& column) {
  using enum TypeId;
  const std::string& kind = column[data_type];

  const auto digits = static_cast<int>(number_in(column[precision]));
  const Type unsigned_64_bits = Type::numeric(20, 0);

  if (kind == "tinyint" || kind == "year") return int2;
  if (kind == "smallint") return is_unsigned(column) ? int4 : int2;
  if (kind == "mediumint") return int4;
  if (kind == "int") return is_unsigned(column) ? int8 : int4;
  if (kind == "bigint") return is_unsigned(column) ? unsigned_64_bits : int8;
  if (kind == "bit") return digits == 1 ? boolean : unsigned_64_bits;
  if (kind == "decimal") return Type::numeric(digits, static_cast<int>(number_in(column[scale])));
  if (kind == "float") return float4;
  if (kind == "double") return float8;
  if (kind.ends_with("char")) return Type::varchar(static_cast<int>(number_in(column[length])));
  if (kind.ends_with("binary") || kind.ends_with("blob") || kind == "vector") return bytea;
  if (kind == "date") return date;
  if (kind == "datetime") return timestamp;
  if (kind == "timestamp") return timestamptz;
  return kind == "time" ? interval : text;
}

TableColumn column_from(const Row& row) {
  Type type = type_from(row);
  return {.name = row[name],
          .type = type,
          .nullable = row[is_nullable] == "YES" || datetime_types.contains(type.id),  // A zero date is NULL to Tufa.
          .native = NativeColumn{row[data_type], row[character_set], row[collation], number_in(row[length]),
                                 float_types.contains(type.id) && !row[scale].empty(), is_unsigned(row)}};
}

void add_index_statistics(const Client& client, Table& table) {
  enum IndexField { index, column_name, place, cardinality };
  for (const Row& row : about(client, table, "statistics", "index_name, column_name, seq_in_index, cardinality")) {
    auto column = std::ranges::find(table.columns, row[column_name], &TableColumn::name);
    if (column == table.columns.end()) continue;  // An index on an expression.
    if (row[index] == "PRIMARY") table.primary_key.push_back(column - table.columns.begin());
    if (row[place] == "1" && number_in(row[cardinality]) > 0) column->distinct_values = number_in(row[cardinality]);
  }
}

std::vector<std::string> first_column(const std::vector<Row>& rows) {
  return map_to_vector(rows, [](const Row& row) { return row[0]; });
}

}  // namespace

std::vector<std::string> list_schemas(const Client& client) { return first_column(client.query("SHOW DATABASES")); }

std::vector<std::string> list_tables(const Client& client, const std::string& schema) {
  return first_column(client.query("SELECT table_name FROM information_schema.tables WHERE " + in_schema(schema)));
}

void describe_table(const Client& client, Table& table) {
  table.columns =
      map_to_vector(about(client, table, "columns", column_fields, "ORDER BY ordinal_position"), column_from);
  if (table.columns.empty())
    throw SqlError(sqlstate::source_schema_changed, R"(table "{}" has no columns that can be read)", table.name);
  for (const Row& row : about(client, table, "tables", "table_rows")) {
    if (!row[0].empty()) table.rows = parse_number<double>(row[0]);
  }
  add_index_statistics(client, table);
}

}  // namespace tufa::mysql
