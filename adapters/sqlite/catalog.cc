#include "adapters/sqlite/catalog.h"

#include <charconv>

#include "adapters/sqlite/dialect.h"
#include "adapters/text_rows.h"
#include "core/types/scalar_text.h"

namespace tufa::sqlite {
namespace {

/// SQLite keeps no row count, and counting has to stop somewhere.
constexpr int most_rows_counted = 1'000'000;

bool mentions(std::string_view declared, std::string_view word) {
  return declared.find(word) != std::string_view::npos;
}

/// From "decimal(10, 2)", "decimal(10)" or "decimal".
Type decimal_type(std::string_view declared) {
  auto number_after = [&](char mark) {
    int number = 0;
    std::string_view rest = trim_space(declared.substr(std::min(declared.find(mark), declared.size() - 1) + 1));
    std::from_chars(rest.begin(), rest.end(), number);
    return number;
  };
  constexpr int max_precision = 1000;
  int precision = number_after('(');
  int scale = number_after(',');
  bool is_valid = precision > 0 && precision <= max_precision && scale >= 0 && scale <= precision;
  return is_valid ? Type::numeric(precision, scale) : TypeId::numeric;
}

/// SQLite's own rule, under which a number is turned into text as it is stored.
bool has_text_affinity(std::string_view declared) {
  return !mentions(declared, "int") &&
         (mentions(declared, "char") || mentions(declared, "clob") || mentions(declared, "text"));
}

}  // namespace

Type type_from(std::string_view declared) {
  std::string_view name = trim_space(declared.substr(0, declared.find('(')));
  if (name.ends_with(" unsigned")) name = name.substr(0, name.rfind(' '));
  auto is = [&](std::initializer_list<std::string_view> names) { return contains(names, name); };
  if (is({"int", "integer", "tinyint", "smallint", "mediumint", "bigint", "unsigned big int", "int2", "int4",
          "int8"})) {
    return TypeId::int8;
  }
  if (is({"real", "float", "double", "double precision"})) return TypeId::float8;
  if (is({"decimal", "numeric"})) return decimal_type(declared);
  if (is({"boolean", "bool"})) return TypeId::boolean;
  if (is({"datetime", "timestamp"})) return TypeId::timestamp;
  return is({"date"}) ? TypeId::date : is({"blob"}) ? TypeId::bytea : TypeId::text;
}

std::vector<std::string> list_tables(const Database& database) {
  return first_column(database.query("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') ORDER BY 1"));
}

void describe_table(const Database& database, Table& table) {
  const std::string name = enquote(table.name, '\'');
  // Any primary key but the rowid has an index of its own.
  TextRows found = database.query(fmt::format(
      "SELECT type = 'table', strict, NOT EXISTS (SELECT 1 FROM pragma_index_list({0}) WHERE origin = 'pk'), "
      "(SELECT encoding = 'UTF-8' FROM pragma_encoding) FROM pragma_table_list({0})",
      name));
  if (found.empty()) throw SqlError(sqlstate::source_schema_changed, R"(table "{}" no longer exists)", table.name);
  enum TableFact { is_table, is_strict, key_is_rowid, is_utf8 };
  std::vector<bool> facts = map_to_vector(found[0], parse_bool);

  enum ColumnField { column_name, declared, not_null, in_key, is_generated };
  for (const TextRow& row : database.query(fmt::format(
           R"(SELECT name, lower(type), "notnull", pk > 0, hidden > 1 FROM pragma_table_xinfo({}) WHERE hidden <> 1)",
           name))) {
    bool is_rowid = facts[is_table] && facts[key_is_rowid] && parse_bool(row[in_key]);
    bool is_checked = facts[is_strict] && row[declared] != "any" && !parse_bool(row[is_generated]);
    // No other key can be trusted: 1 and '1' differ in SQLite, and may not once they are read.
    if (is_rowid) table.indexes.push_back({{table.columns.size()}, 1, true, true});
    if (parse_bool(row[in_key])) table.primary_key.push_back(table.columns.size());
    table.columns.push_back(
        {.name = row[column_name],
         .type = type_from(row[declared]),
         .nullable = !is_rowid && !parse_bool(row[not_null]),
         .native = NativeColumn{.declared_type = row[declared],
                                .is_of_a_table = facts[is_table],
                                .is_enforced = is_rowid || is_checked,
                                .may_hold_numbers = !facts[is_table] || !has_text_affinity(row[declared]),
                                .is_utf8 = facts[is_utf8]}});
  }
  if (!facts[is_table]) return;
  std::string count =
      fmt::format("SELECT count(*) FROM (SELECT 1 FROM {} LIMIT {})", dialect().quote(table.name), most_rows_counted);
  table.rows = parse_number<double>(database.query(count)[0][0]);
}

}  // namespace tufa::sqlite
