#include "adapters/postgres/listing.h"

#include "adapters/listing_builder.h"
#include "adapters/postgres/catalog.h"
#include "core/types/scalar_text.h"

// Four queries, however many tables there are. Each row starts with the name of its table.

namespace tufa::postgres {
namespace {

constexpr std::string_view listed = R"(
  WITH RECURSIVE listed AS (
    SELECT c.oid, relname, relkind, reltuples, relpages, relnamespace
    FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
    WHERE nspname = $1 AND relkind IN ('r', 'p', 'v', 'm', 'f')),
  comments AS (
    SELECT objoid, objsubid, description FROM pg_catalog.pg_description WHERE classoid = 'pg_catalog.pg_class'::regclass))";

constexpr std::string_view tables_query = R"(
  SELECT relname, relkind IN ('v', 'm'), description, reltuples, relpages * current_setting('block_size')::bigint
  FROM listed LEFT JOIN comments ON objoid = oid AND objsubid = 0)";

constexpr std::string_view columns_query = R"(,
  domains(domain, type, modifier) AS (
    SELECT oid, typbasetype, typtypmod FROM pg_catalog.pg_type WHERE typtype = 'd'
    UNION ALL
    SELECT domain, typbasetype, typtypmod FROM domains JOIN pg_catalog.pg_type t ON t.oid = type AND typtype = 'd')
  SELECT relname, attname,
         CASE WHEN coalesce(type, atttypid) = ANY (ARRAY(SELECT oid FROM pg_catalog.pg_type WHERE typname = 'geometry'
                                                         AND typinput::text ~ '(^|\.)geometry_in$'))
              THEN 'geometry' ELSE coalesce(type, atttypid)::text END,
         coalesce(modifier, atttypmod), attnotnull, description
  FROM listed JOIN pg_catalog.pg_attribute ON attrelid = listed.oid AND attnum > 0 AND NOT attisdropped
  LEFT JOIN (domains JOIN pg_catalog.pg_type t ON t.oid = type AND typtype <> 'd') ON domain = atttypid
  LEFT JOIN comments ON objoid = attrelid AND objsubid = attnum
  ORDER BY attrelid, attnum)";

constexpr std::string_view indexes_query = R"(
  SELECT t.relname, k, i.relname, indisprimary, c.oid IS NOT NULL, indisunique, amname,
         pg_catalog.pg_get_expr(indpred, indrelid, true), description,
         coalesce(attname::text, pg_catalog.pg_get_indexdef(indexrelid, k + 1, true)), attname IS NULL, indoption[k] & 1
  FROM listed t JOIN pg_catalog.pg_index ON indrelid = t.oid AND indisvalid
  JOIN pg_catalog.pg_class i ON i.oid = indexrelid JOIN pg_catalog.pg_am am ON am.oid = i.relam
  LEFT JOIN pg_catalog.pg_constraint c ON conindid = indexrelid AND contype = 'u'
  LEFT JOIN comments ON objoid = indexrelid AND objsubid = 0
  CROSS JOIN pg_catalog.generate_series(0, indnkeyatts - 1) k
  LEFT JOIN pg_catalog.pg_attribute ON attrelid = indrelid AND attnum = indkey[k]
  ORDER BY indexrelid, k)";

// A key to a partitioned table has a copy for each partition.
constexpr std::string_view foreign_keys_query = R"(
  SELECT t.relname, k, conname, target.relname, confupdtype, confdeltype, a.attname, b.attname
  FROM listed t JOIN pg_catalog.pg_constraint c ON conrelid = t.oid AND contype = 'f' AND conparentid = 0
  JOIN listed target ON target.oid = confrelid
  CROSS JOIN pg_catalog.generate_subscripts(conkey, 1) k
  JOIN pg_catalog.pg_attribute a ON a.attrelid = conrelid AND a.attnum = conkey[k]
  JOIN pg_catalog.pg_attribute b ON b.attrelid = confrelid AND b.attnum = confkey[k]
  ORDER BY c.oid, k)";

void add_column(ListedTable& table, const TextRow& row) {
  enum Field { name = 1, type, modifier, not_null, comment };
  table.columns.push_back({row[name], type_from(row[type], row[modifier]).value_or(TypeId::text),
                           !parse_bool(row[not_null]), row[comment]});
}

void add_index_key(ListedTable& table, const TextRow& row) {
  enum Field {
    position = 1,
    name,
    is_primary,
    is_constraint,
    is_unique,
    method,
    condition,
    comment,
    key,
    is_expression,
    descending
  };
  using enum ListedIndex::Kind;
  if (row[position] == "0") {
    const ListedIndex::Kind kind = parse_bool(row[is_primary])      ? primary_key
                                   : parse_bool(row[is_constraint]) ? unique_constraint
                                   : parse_bool(row[is_unique])     ? unique
                                                                    : plain;
    table.indexes.push_back({row[name], kind, {}, row[method], row[condition], row[comment]});
  }
  table.indexes.back().keys.push_back({row[key], parse_bool(row[is_expression]), parse_bool(row[descending])});
}

void add_foreign_key_column(ListedTable& table, const TextRow& row) {
  enum Field { position = 1, name, target, on_update, on_delete, column, target_column };
  auto action = [](const std::string& code) { return std::ranges::find(key_actions, code[0], &KeyAction::code)->sql; };
  if (row[position] == "1") {
    table.foreign_keys.push_back(
        {row[name], {}, row[target], {}, std::string(action(row[on_update])), std::string(action(row[on_delete]))});
  }
  table.foreign_keys.back().columns.push_back(row[column]);
  table.foreign_keys.back().target_columns.push_back(row[target_column]);
}

}  // namespace

Listing list_schema(const Client& client, const std::string& schema) {
  auto ask = [&](std::string_view query) { return client.query(fmt::format("{}{}", listed, query).c_str(), {schema}); };
  ListingBuilder tables;
  for (const TextRow& row : ask(tables_query)) {
    const double rows = parse_number<double>(row[3]);
    tables.add({row[0], parse_bool(row[1]), row[2], rows < 0 ? std::nullopt : std::optional(rows),
                parse_number<int64_t>(row[4])});
  }
  tables.add_details(ask(columns_query), add_column);
  tables.add_details(ask(indexes_query), add_index_key);
  tables.add_details(ask(foreign_keys_query), add_foreign_key_column);
  return std::move(tables).finish();
}

}  // namespace tufa::postgres
