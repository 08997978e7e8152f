#include "adapters/postgres/catalog.h"

#include "adapters/postgres/dialect.h"
#include "core/lists.h"
#include "core/types/scalar_text.h"

namespace tufa::postgres {
namespace {

using Row = std::vector<std::string>;

constexpr const char* tables_query = R"(
  SELECT relname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
  WHERE nspname = $1 AND relkind IN ('r', 'p', 'v', 'm', 'f') ORDER BY 1)";

// A table that has never been analysed is guessed at from its size.
constexpr const char* table_query = R"(
  SELECT c.oid, CASE WHEN reltuples > 0 THEN reltuples
                     WHEN relkind IN ('r', 'm') THEN pg_catalog.pg_relation_size(c.oid) / 100 END
  FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
  WHERE nspname = $1 AND relname = $2)";

// The recursion goes down through domains. to_jsonb reads a column that servers before 15 lack.
constexpr const char* columns_query = R"(
  WITH RECURSIVE typed(number, type, modifier) AS (
    SELECT attnum, atttypid, atttypmod FROM pg_catalog.pg_attribute
    WHERE attrelid = $1::oid AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT number, typbasetype, typtypmod FROM typed JOIN pg_catalog.pg_type t ON t.oid = type AND typtype = 'd')
  SELECT attname, type, modifier, attnotnull, coalesce(collisdeterministic, true),
         coalesce(collname IN ('C', 'POSIX', 'ucs_basic') AND collprovider <> 'i', false)
           OR coalesce(collprovider, 'd') = 'd' AND (
             SELECT datcollate IN ('C', 'POSIX') AND coalesce(to_jsonb(d) ->> 'datlocprovider', 'c') = 'c'
             FROM pg_catalog.pg_database d WHERE datname = current_database()),
         EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE conrelid = attrelid AND contype = 'p' AND attnum = ANY (conkey)),
         s.n_distinct, s.avg_width
  FROM typed
  JOIN pg_catalog.pg_type t ON t.oid = type AND typtype <> 'd'
  JOIN pg_catalog.pg_attribute a ON attrelid = $1::oid AND attnum = number
  LEFT JOIN pg_catalog.pg_collation c ON c.oid = attcollation
  LEFT JOIN LATERAL (SELECT n_distinct, avg_width FROM pg_catalog.pg_stats
                     WHERE schemaname = $2 AND tablename = $3 AND attname = a.attname
                     ORDER BY inherited DESC LIMIT 1) s ON true
  ORDER BY number)";

enum ColumnField { name, type_oid, modifier, not_null, deterministic, byte_order, in_key, distinct, width };

std::optional<double> number_in(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(parse_number<double>(text));
}

TableColumn column_from(const Row& row, std::optional<double> table_rows) {
  std::optional<TypeId> type = type_with_oid(parse_number<int64_t>(row[type_oid]));
  TableColumn column{
      .name = row[name],
      .type = type ? Type(*type, parse_number<int32_t>(row[modifier])) : TypeId::text,
      .nullable = !parse_bool(row[not_null]),
      .average_bytes = number_in(row[width]),
      .native = NativeColumn{!type, parse_bool(row[deterministic]), parse_bool(row[byte_order])},
  };
  // A negative count is a share of the rows.
  double count = number_in(row[distinct]).value_or(0);
  if (count > 0) column.distinct_values = count;
  if (count < 0 && table_rows) column.distinct_values = -count * *table_rows;
  return column;
}

std::vector<std::string> first_column(const std::vector<Row>& rows) {
  return map_to_vector(rows, [](const Row& row) { return row[0]; });
}

}  // namespace

std::vector<std::string> list_schemas(const Client& client) {
  return first_column(client.query("SELECT nspname FROM pg_catalog.pg_namespace ORDER BY 1"));
}

std::vector<std::string> list_tables(const Client& client, const std::string& schema) {
  return first_column(client.query(tables_query, {schema}));
}

void describe_table(const Client& client, Table& table) {
  std::vector<Row> found = client.query(table_query, {table.schema, table.name});
  if (found.empty()) throw SqlError(sqlstate::source_schema_changed, R"(table "{}" no longer exists)", table.name);
  table.rows = number_in(found[0][1]);
  for (const Row& row : client.query(columns_query, {found[0][0], table.schema, table.name})) {
    if (parse_bool(row[in_key])) table.primary_key.push_back(table.columns.size());
    table.columns.push_back(column_from(row, table.rows));
  }
}

}  // namespace tufa::postgres
