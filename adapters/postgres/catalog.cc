#include "adapters/postgres/catalog.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>

#include "adapters/distribution_builder.h"
#include "adapters/postgres/dialect.h"
#include "adapters/text_rows.h"
#include "core/types/composite_text.h"
#include "core/types/scalar_text.h"

namespace tufa::postgres {
namespace {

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
  SELECT attname, CASE WHEN typinput::text ~ '(^|\.)geometry_in$' THEN 'geometry' ELSE type::text END, modifier, attnotnull AND (SELECT relkind <> 'f' FROM pg_catalog.pg_class WHERE oid = attrelid), coalesce(collisdeterministic, true),
         coalesce(collname IN ('C', 'POSIX', 'ucs_basic') AND collprovider <> 'i', false)
           OR coalesce(collprovider, 'd') = 'd' AND (
             SELECT datcollate IN ('C', 'POSIX') AND coalesce(to_jsonb(d) ->> 'datlocprovider', 'c') = 'c'
             FROM pg_catalog.pg_database d WHERE datname = current_database()),
         EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE conrelid = attrelid AND contype = 'p' AND attnum = ANY (conkey)),
         CASE WHEN collprovider <> 'd' THEN collnamespace::regnamespace || '.' || quote_ident(collname) END,
         CASE WHEN typname = 'citext' THEN typnamespace::regnamespace || '.citext' END,
         CASE WHEN typtype = 'e' THEN typnamespace::regnamespace || '.' || quote_ident(typname) END,
         CASE WHEN has_schema_privilege(typnamespace, 'USAGE') THEN typnamespace::regnamespace END,
         attnum, s.n_distinct, s.avg_width, s.null_frac,
         (SELECT string_agg(encode(convert_to(v, 'UTF8'), 'hex'), ',') FROM unnest(s.common::text[]) v),
         array_to_string(s.most_common_freqs, ','),
         (SELECT string_agg(encode(convert_to(v, 'UTF8'), 'hex'), ',') FROM unnest(s.bounds::text[]) v)
  FROM typed
  JOIN pg_catalog.pg_type t ON t.oid = type AND typtype <> 'd'
  JOIN pg_catalog.pg_attribute a ON attrelid = $1::oid AND attnum = number
  LEFT JOIN pg_catalog.pg_collation c ON c.oid = attcollation
  LEFT JOIN LATERAL (SELECT n_distinct, avg_width, null_frac, most_common_freqs,
                            CASE WHEN avg_width <= 64 THEN most_common_vals::text END AS common,
                            CASE WHEN avg_width <= 64 THEN histogram_bounds::text END AS bounds
                     FROM pg_catalog.pg_stats
                     WHERE schemaname = $2 AND tablename = $3 AND attname = a.attname
                     ORDER BY inherited DESC LIMIT 1) s ON true
  ORDER BY number)";

enum ColumnField {
  name,
  type_oid,
  modifier,
  not_null,
  deterministic,
  byte_order,
  in_key,
  collation,
  citext,
  enumeration,
  type_schema,
  number,
  distinct,
  width,
  null_share,
  common_values,
  common_shares,
  bounds
};

// A table with children holds their rows too, which its own index does not cover.
constexpr const char* indexes_query = R"(
  SELECT indkey::text, indnkeyatts, indoption::text, amname = 'btree',
         indisunique AND indimmediate AND (relkind = 'p' OR NOT relhassubclass), indisprimary
  FROM pg_catalog.pg_index JOIN pg_catalog.pg_class t ON t.oid = indrelid
  JOIN pg_catalog.pg_am am ON am.oid = (SELECT relam FROM pg_catalog.pg_class WHERE oid = indexrelid)
  WHERE indrelid = $1::oid AND indisvalid AND indpred IS NULL AND indexprs IS NULL ORDER BY indexrelid)";

// The subquery hides the names from the planner, which then keeps one plan for all. A materialized view that is
// made again may have another query.
constexpr const char* versions_query = R"(
  SELECT pg_catalog.md5(pg_catalog.concat(
    ARRAY(SELECT (attname, atttypid, atttypmod, attnotnull, attcollation) FROM pg_catalog.pg_attribute
          WHERE attrelid = relation AND attnum > 0 ORDER BY attnum),
    ARRAY(SELECT indexrelid FROM pg_catalog.pg_index WHERE indrelid = relation AND indisunique AND indisvalid ORDER BY 1),
    (SELECT (relkind, relhassubclass, CASE WHEN relkind = 'm' THEN oid END) FROM pg_catalog.pg_class WHERE oid = relation)))
  FROM pg_catalog.unnest((SELECT $1::pg_catalog.regclass[])) WITH ORDINALITY named(relation, place) ORDER BY place)";

std::vector<std::string> split(const std::string& list, char separator) {
  return list.empty() ? std::vector<std::string>() : absl::StrSplit(list, separator);
}

Distribution distribution_from(const TextRow& row, Type type) {
  DistributionBuilder builder(type, row[null_share].empty() ? 0 : parse_number<double>(row[null_share]));
  std::vector<std::string> shares = split(row[common_shares], ',');
  for (size_t i = 0; const std::string& hex : split(row[common_values], ',')) {
    builder.add_common(absl::HexStringToBytes(hex), parse_number<double>(shares.at(i++)));
  }
  builder.add_even_bounds(
      map_to_vector(split(row[bounds], ','), [](const std::string& hex) { return absl::HexStringToBytes(hex); }));
  return builder.finish();
}

Index index_from(const TextRow& row, const Table& table, const std::vector<std::string>& numbers) {
  enum IndexField { keys, key_count, options, is_btree, is_unique, is_primary };
  // A heap is seldom far from the order of its primary key.
  Index index{.is_unique = parse_bool(row[is_unique]), .is_clustered = parse_bool(row[is_primary])};
  std::vector<std::string> key_numbers = split(row[keys], ' ');
  std::vector<std::string> directions = split(row[options], ' ');
  for (size_t i = 0; std::cmp_less(i, parse_number<int32_t>(row[key_count])); ++i) {
    index.columns.push_back(std::ranges::find(numbers, key_numbers.at(i)) - numbers.begin());
    const TableColumn& column = table.columns.at(index.columns.back());
    const auto& native = std::any_cast<const NativeColumn&>(column.native);
    index.is_unique &= !native.is_read_as_text && column.type.id != TypeId::geometry;
    bool is_in_order = is_sorted_as_it_is(column);
    if (parse_bool(row[is_btree]) && index.ordered_columns == i && directions.at(i) == "0" && is_in_order)
      ++index.ordered_columns;
  }
  return index;
}

std::optional<double> number_in(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(parse_number<double>(text));
}

TableColumn column_from(const TextRow& row, std::optional<double> table_rows) {
  const std::optional<Type> type = type_from(row[type_oid], row[modifier]);
  TableColumn column{
      .name = row[name],
      .type = type.value_or(TypeId::text),
      .nullable = !parse_bool(row[not_null]),
      .average_bytes = number_in(row[width]),
      .native = NativeColumn{!type, parse_bool(row[deterministic]), parse_bool(row[byte_order]), row[collation],
                             row[citext], row[enumeration], type == TypeId::geometry ? row[type_schema] : ""},
  };
  constexpr TypeSet unordered = TypeSet(TypeId::jsonb) | TypeId::json | TypeId::geometry;
  if (type && !is_array(type->id) && !unordered.contains(type->id) && !row[null_share].empty())
    column.distribution = distribution_from(row, column.type);
  // A negative count is a share of the rows.
  double count = number_in(row[distinct]).value_or(0);
  if (count > 0) column.distinct_values = count;
  if (count < 0 && table_rows) column.distinct_values = -count * *table_rows;
  return column;
}

}  // namespace

std::optional<Type> type_from(const std::string& oid, const std::string& modifier) {
  if (oid == "geometry") return TypeId::geometry;
  const std::optional<TypeId> id = type_with_oid(parse_number<int64_t>(oid));
  return id && !is_catalog_type(*id) ? std::optional(Type(*id, parse_number<int32_t>(modifier))) : std::nullopt;
}

std::vector<std::string> list_schemas(const Client& client) {
  return first_column(client.query("SELECT nspname FROM pg_catalog.pg_namespace ORDER BY 1"));
}

std::vector<std::string> list_tables(const Client& client, const std::string& schema) {
  return first_column(client.query(tables_query, {schema}));
}

std::vector<std::string> list_forbidden_tables(const Client& client, const std::string& schema) {
  constexpr const char* sql = R"(
      SELECT c.relname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
      WHERE n.nspname = $1 AND c.relkind IN ('r', 'p', 'v', 'm', 'f')
        AND NOT (pg_catalog.has_schema_privilege(n.oid, 'USAGE') AND pg_catalog.has_any_column_privilege(c.oid, 'SELECT'))
      ORDER BY 1)";
  return first_column(client.query(sql, {schema}));
}

std::vector<std::string> versions_of(const Client& client, std::span<const TablePtr> tables,
                                     const std::string& own_schema) {
  auto name_of = [&](const TablePtr& table) {
    return Datum::of(enquote(table->schema.empty() ? own_schema : table->schema, '"') + "." +
                     enquote(table->name, '"'));
  };
  std::string names;
  append_text(names, ArrayValue::of(TypeId::text, map_to_vector(tables, name_of)), {});
  return first_column(client.query_often("versions", versions_query, {names}));
}

// With no search path, each table is written with its schema. The built-in functions and types are no dependencies.
std::string query_of_materialized_view(const Client& client, const Table& table) {
  constexpr const char* sql = R"(
      SELECT pg_catalog.pg_get_viewdef(v.oid), v.relispopulated, (
        SELECT min(pg_catalog.pg_describe_object(refclassid, refobjid, refobjsubid))
        FROM pg_catalog.pg_rewrite r
        JOIN pg_catalog.pg_depend d ON classid = 'pg_catalog.pg_rewrite'::regclass AND objid = r.oid
        LEFT JOIN pg_catalog.pg_class t ON refclassid = 'pg_catalog.pg_class'::regclass AND t.oid = refobjid
        LEFT JOIN pg_catalog.pg_attribute a ON attrelid = t.oid AND attnum = refobjsubid
        LEFT JOIN pg_catalog.pg_collation c ON c.oid = attcollation
        WHERE ev_class = v.oid AND refobjid <> v.oid
          AND (t.oid IS NULL OR t.relkind NOT IN ('r', 'p') OR t.relrowsecurity OR NOT collisdeterministic
               OR atttypid IN (SELECT oid FROM pg_catalog.pg_type WHERE typnamespace <> 'pg_catalog'::regnamespace)))
      FROM (SELECT pg_catalog.set_config('search_path', '', true) OFFSET 0) path,
           pg_catalog.pg_class v JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
      WHERE nspname = $1 AND relname = $2 AND relkind = 'm')";
  enum Field { query, is_filled, foreign_part };
  const TextRows found = client.query(sql, {table.schema, table.name});
  if (found.empty()) throw SqlError(sqlstate::wrong_object_type, R"("{}" is not a materialized view)", table.name);
  if (!parse_bool(found[0][is_filled]))
    throw SqlError(sqlstate::not_in_prerequisite_state, R"(materialized view "{}" has not been populated)", table.name);
  if (!found[0][foreign_part].empty()) {
    throw SqlError(sqlstate::feature_not_supported, R"(materialized view "{}" uses {}, which Tufa may read otherwise)",
                   table.name, found[0][foreign_part]);
  }
  return found[0][query];
}

void describe_table(const Client& client, Table& table) {
  TextRows found = client.query(table_query, {table.schema, table.name});
  if (found.empty()) throw SqlError(sqlstate::source_schema_changed, R"(table "{}" no longer exists)", table.name);
  table.rows = number_in(found[0][1]);
  std::vector<std::string> numbers;
  for (const TextRow& row : client.query(columns_query, {found[0][0], table.schema, table.name})) {
    if (parse_bool(row[in_key])) table.primary_key.push_back(table.columns.size());
    table.columns.push_back(column_from(row, table.rows));
    numbers.push_back(row[number]);
  }
  for (const TextRow& row : client.query(indexes_query, {found[0][0]}))
    table.indexes.push_back(index_from(row, table, numbers));
}

}  // namespace tufa::postgres
