#include "adapters/mysql/catalog.h"

#include <absl/strings/escaping.h>

#include <map>
#include <set>

#include "adapters/distribution_builder.h"
#include "adapters/mysql/columns.h"
#include "core/types/scalar_text.h"
#include "core/types/text.h"

namespace tufa::mysql {
namespace {

std::string in_schema(const std::string& schema) {
  return "table_schema = " + (schema.empty() ? "DATABASE()" : text_literal(schema));
}

/// information_schema may compare names without regard to case, though tables can differ by it alone.
TextRows about(const Client& client, const Table& table, std::string_view view, std::string_view fields,
               std::string_view rest = "") {
  TextRows rows =
      client.query(fmt::format("SELECT {}, table_name FROM information_schema.{} WHERE {} AND table_name = {} {}",
                               fields, view, in_schema(table.schema), text_literal(table.name), rest));
  std::erase_if(rows, [&](const TextRow& row) { return row.back() != table.name; });
  return rows;
}

std::string full_name(const Client& client, const Table& table) {
  const Dialect& names = dialect(client.flavor());
  return (table.schema.empty() ? "" : names.quote(table.schema) + ".") + names.quote(table.name);
}

TableColumn* find_column(Table& table, const std::string& name) {
  auto found = std::ranges::find(table.columns, name, &TableColumn::name);
  return found == table.columns.end() ? nullptr : &*found;
}

void add_indexes(const Client& client, Table& table) {
  enum IndexField { index_name, column_name, cardinality, non_unique, direction, prefix };
  std::map<std::string, Index> indexes;
  std::set<std::string> on_expressions;
  for (const TextRow& row :
       about(client, table, "statistics", "index_name, column_name, cardinality, non_unique, collation, sub_part",
             "ORDER BY seq_in_index")) {
    TableColumn* column = find_column(table, row[column_name]);
    if (column == nullptr) {
      on_expressions.insert(row[index_name]);
      continue;
    }
    Index& index = indexes[row[index_name]];
    if (index.columns.empty() && number_in(row[cardinality]) > 0) column->distinct_values = number_in(row[cardinality]);
    // Any other column is sorted by an expression.
    bool is_in_order = !column->nullable && is_sorted_as_it_is(*column) && row[direction] == "A" && row[prefix].empty();
    if (is_in_order && index.ordered_columns == index.columns.size()) ++index.ordered_columns;
    index.columns.push_back(column - table.columns.data());
    index.is_unique = row[non_unique] == "0";
    index.is_clustered = row[index_name] == "PRIMARY";
  }
  for (auto& [index_name, index] : indexes) {
    if (index.is_clustered) table.primary_key = index.columns;
    if (!on_expressions.contains(index_name)) table.indexes.push_back(std::move(index));
  }
}

void recognise_json(const Client& client, Table& table) {
  auto may_be_json = [](const TableColumn& column) { return native(column).data_type == "longtext"; };
  if (std::ranges::none_of(table.columns, may_be_json)) return;
  const JsonChecks checks(client, full_name(client, table));
  for (TableColumn& column : table.columns) {
    if (!may_be_json(column) || !checks.cover(column.name)) continue;
    column.type = TypeId::jsonb;
    column.native = NativeColumn{.data_type = "json"};
  }
}

/// Each row starts with the column's name and its share of NULLs.
std::string histogram_query(Flavor flavor, const Table& table) {
  std::string schema = table.schema.empty() ? "DATABASE()" : text_literal(table.schema);
  if (flavor == Flavor::mysql) {
    // JSON_TABLE refuses the view's own column. The limit, which no table reaches, makes a copy of it.
    return fmt::format(R"(
      SELECT column_name, histogram->>'$."null-values"', IF(d IS NULL, a, b), IF(d IS NULL, b, c), d
      FROM (SELECT * FROM information_schema.column_statistics WHERE schema_name = {} AND table_name = {} LIMIT 5000) s,
      JSON_TABLE(s.histogram, '$.buckets[*]' COLUMNS (
        n FOR ORDINALITY, a TEXT PATH '$[0]', b TEXT PATH '$[1]', c TEXT PATH '$[2]', d TEXT PATH '$[3]')) buckets
      ORDER BY column_name, n)",
                       schema, text_literal(table.name));
  }
  return fmt::format(R"(
    SELECT column_name, nulls_ratio, min_value, max_value, avg_frequency FROM mysql.column_stats
    WHERE db_name = {} AND table_name = {} AND min_value IS NOT NULL AND avg_frequency > 0)",
                     schema, text_literal(table.name));
}

// MariaDB's own histograms are in a binary form, so only their ends are used.
void add_mariadb_statistics(Table& table, TableColumn& column, const TextRow& row) {
  double nulls = parse_number<double>(row[1]);
  DistributionBuilder builder(column.type, nulls);
  builder.add_even_bounds({row[2], row[3]});
  column.distribution = builder.finish();
  if (table.rows) column.distinct_values = *table.rows * (1 - nulls) / parse_number<double>(row[4]);
}

/// A bucket holds one value, or else says how many.
void add_mysql_histogram(TableColumn& column, std::span<const TextRow> buckets) {
  DistributionBuilder builder(column.type, parse_number<double>(buckets[0][1]));
  double values = 0;
  double before = 0;
  for (const TextRow& bucket : buckets) {
    std::string value = bucket[2];
    if (value.starts_with("base64:")) absl::Base64Unescape(bucket[2].substr(value.rfind(':') + 1), &value);
    double so_far = parse_number<double>(bucket[3]);
    bucket[4].empty() ? builder.add_common(value, so_far - std::exchange(before, so_far))
                      : builder.add_bound(value, so_far);
    values += bucket[4].empty() ? 1 : parse_number<double>(bucket[4]);
  }
  column.distribution = builder.finish();
  column.distinct_values = values;
}

// A reader may lack the right to see them, and can do without.
void add_histograms(const Client& client, Table& table) try {
  const TextRows rows = client.query(histogram_query(client.flavor(), table));
  for (auto first = rows.begin(); first != rows.end();) {
    auto end = std::find_if(first, rows.end(), [&](const TextRow& row) { return row[0] != (*first)[0]; });
    if (TableColumn* column = find_column(table, (*first)[0]); column != nullptr && column->type.id != TypeId::jsonb) {
      client.flavor() == Flavor::mysql ? add_mysql_histogram(*column, {first, end})
                                       : add_mariadb_statistics(table, *column, *first);
    }
    first = end;
  }
} catch (const SqlError& error) {
  if (error.state == sqlstate::connection_failure) throw;
}

// With no histogram, they at least tell a narrow range from a wide one. The server finds them in the index at once.
void add_index_ends(const Client& client, Table& table) try {
  std::vector<TableColumn*> columns;
  for (const Index& index : table.indexes) {
    TableColumn& column = table.columns[index.columns[0]];
    const bool has_range = (integer_types | TypeId::numeric | datetime_types).contains(column.type.id) &&
                           native(column).data_type != "bit";
    const bool is_known = !column.distribution.common.empty() || !column.distribution.cumulative.empty();
    if (has_range && !is_known && native(column).is_of_innodb && !contains(columns, &column))
      columns.push_back(&column);
  }
  if (columns.empty()) return;
  const Dialect& names = dialect(client.flavor());
  auto ends_of = [&](const TableColumn* column) {
    return fmt::format("MIN({0}), MAX({0})", names.quote(column->name));
  };
  const TextRow ends =
      client.query(fmt::format("SELECT {} FROM {}", join(columns, ", ", ends_of), full_name(client, table))).at(0);
  for (size_t i = 0; i < columns.size(); ++i) {
    if (ends[2 * i].empty()) continue;
    DistributionBuilder builder(columns[i]->type, 0);
    builder.add_even_bounds({ends[2 * i], ends[2 * i + 1]});
    columns[i]->distribution.cumulative = builder.finish().cumulative;
  }
} catch (const SqlError& error) {
  if (error.state == sqlstate::connection_failure) throw;
}

void note_spatial_systems(const Client& client, Table& table) {
  enum Field { column_name, srid, definition };
  for (const TextRow& row : about(client, table, "columns c",
                                  "column_name, srs_id, (SELECT definition FROM "
                                  "information_schema.st_spatial_reference_systems s WHERE s.srs_id = c.srs_id)",
                                  "AND srs_id IS NOT NULL")) {
    auto mentions = [&](std::string_view part) { return row[definition].find(part) != std::string::npos; };
    const bool is_geographic = row[definition].starts_with("GEOGCS");
    const bool is_usual = mentions(R"(PRIMEM["Greenwich",0,)") && mentions(R"(UNIT["degree)") && mentions(",NORTH]") &&
                          mentions(",EAST]");
    TableColumn* column = find_column(table, row[column_name]);
    if (column == nullptr || (is_geographic && !is_usual)) continue;
    auto& facts = std::any_cast<NativeColumn&>(column->native);
    facts.srid = number_in(row[srid]);
    facts.is_geographic = is_geographic;
  }
}

void add_spatial_twins(const Client& client, Table& table) {
  auto is_spatial = [](const TableColumn& column) { return is_geometry(native(column)); };
  if (std::ranges::none_of(table.columns, is_spatial)) return;
  if (client.flavor() == Flavor::mysql) note_spatial_systems(client, table);
  for (TableColumn twin : std::vector(table.columns)) {
    if (!is_spatial(twin)) continue;
    twin.type = TypeId::geometry;
    twin.distribution = {};
    twin.is_hidden = twin.is_spatial_twin = true;
    table.columns.push_back(std::move(twin));
  }
}

}  // namespace

std::vector<std::string> list_schemas(const Client& client) { return first_column(client.query("SHOW DATABASES")); }

std::vector<std::string> list_tables(const Client& client, const std::string& schema) {
  return first_column(client.query("SELECT table_name FROM information_schema.tables WHERE " + in_schema(schema)));
}

// A view's text does not show the types behind it, and a reader who may select only some columns may not see a table's.
std::string version_of(const Client& client, const Table& table) {
  try {
    const TextRow row = client.query("SHOW CREATE TABLE " + full_name(client, table)).at(0);
    if (row.size() == 2) return row[1].substr(0, row[1].rfind("\n) ENGINE="));  // What follows has a counter in it.
  } catch (const SqlError& error) {
    if (error.state != sqlstate::source_error) throw;
  }
  return join(client.query("SHOW FULL COLUMNS FROM " + full_name(client, table)), "\n",
              [](const TextRow& row) { return join(row, " "); });
}

void describe_table(const Client& client, Table& table) {
  table.columns =
      map_to_vector(about(client, table, "columns", column_fields, "ORDER BY ordinal_position"), column_from);
  if (table.columns.empty())
    throw SqlError(sqlstate::source_schema_changed, R"(table "{}" has no columns that can be read)", table.name);
  if (client.flavor() == Flavor::mariadb) recognise_json(client, table);
  bool is_merge_table = false;
  for (const TextRow& row : about(client, table, "tables", "table_rows, engine")) {
    is_merge_table = equals_ignoring_case(row[1], "MRG_MyISAM");
    if (!row[0].empty()) table.rows = parse_number<double>(row[0]);
    for (TableColumn& column : table.columns) {
      auto& facts = std::any_cast<NativeColumn&>(column.native);
      facts.is_of_a_view = row[1].empty();
      facts.is_of_innodb = row[1] == "InnoDB";
    }
  }
  add_indexes(client, table);
  if (is_merge_table) {  // Each of its parts keeps the keys unique by itself.
    table.primary_key.clear();
    for (Index& index : table.indexes) index.is_unique = false;
  }
  add_histograms(client, table);
  add_index_ends(client, table);
  add_spatial_twins(client, table);
}

}  // namespace tufa::mysql
