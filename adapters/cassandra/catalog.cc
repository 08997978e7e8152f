#include "adapters/cassandra/catalog.h"

#include <set>

#include "adapters/cassandra/primary_key.h"
#include "core/types/scalar_text.h"

namespace tufa::cassandra {
namespace {

enum ColumnField { column_name, column_kind, key_position, clustering_order };

std::string of_table(std::string_view select, const std::string& keyspace, const std::string& table) {
  return fmt::format("{} WHERE keyspace_name = {} AND table_name = {}", select, enquote(keyspace, '\''),
                     enquote(table, '\''));
}

TextRows columns_of(Client& client, const std::string& keyspace, const std::string& table) {
  return client.query(of_table("SELECT column_name, kind, position, clustering_order, type FROM system_schema.columns",
                               keyspace, table));
}

std::vector<std::string> masked_columns(Client& client, const std::string& keyspace, const std::string& table) try {
  return first_column(client.query(of_table("SELECT column_name FROM system_schema.column_masks", keyspace, table)));
} catch (const SqlError& error) {
  if (error.state != sqlstate::source_schema_changed) throw;
  return {};  // Masks came with version 5.
}

std::string name_in_cql(const std::string& keyspace, const std::string& table) {
  return enquote(keyspace, '"') + "." + enquote(table, '"');
}

// The columns come as those of SELECT * do: the partition key, the clustering columns, and the rest by name.
void describe_columns(Client& client, const std::string& keyspace, Table& table) {
  const TextRows stored = columns_of(client, keyspace, table.name);
  const std::vector<std::string> masked = masked_columns(client, keyspace, table.name);
  PrimaryKey key{keyspace};
  key.has_static_columns = std::ranges::any_of(stored, [](const TextRow& row) { return row[column_kind] == "static"; });
  for (const ResultColumn& column : client.describe("SELECT * FROM " + name_in_cql(keyspace, table.name))) {
    const auto row = std::ranges::find(stored, column.name, [](const TextRow& each) { return each[column_name]; });
    if (row == stored.end()) throw SqlError(sqlstate::source_schema_changed, R"(table "{}" has changed)", table.name);
    const bool is_of_partition = (*row)[column_kind] == "partition_key";
    const bool is_key = is_of_partition || (*row)[column_kind] == "clustering";
    const bool is_masked = contains(masked, column.name);
    // A partition that has only static values gives a row with no clustering ones.
    const bool is_never_null = is_key && !is_masked && (is_of_partition || !key.has_static_columns);
    table.columns.push_back({column.name, column.type.sql_type(), !is_never_null});
    if (!is_key) continue;
    table.primary_key.push_back(key.columns.size());
    key.columns.push_back(
        {column.name, column.type.kind, is_of_partition, (*row)[clustering_order] == "desc", is_masked});
    key.partition_columns += is_of_partition ? 1 : 0;
    table.columns.back().native = key.columns.back();
  }
  const bool is_unique = std::ranges::all_of(key.columns, &KeyColumn::has_exact_equality);
  table.indexes.push_back({.columns = table.primary_key, .is_unique = is_unique});
  if (!is_unique) table.primary_key.clear();
  table.native = std::move(key);
}

// Partitions are spread evenly over the tokens, so how far the first rows get says how many there are. The cluster's
// own estimates are of one node's flushed data, and start at nothing.
void estimate_size(Client& client, Table& table) try {
  constexpr size_t sample_rows = 200;
  constexpr double unknown_but_large = 1e6;
  const PrimaryKey& key = PrimaryKey::of(table);
  const std::span partition_key = std::span(key.columns).first(key.partition_columns);
  table.rows = unknown_but_large;
  const Page page = client.fetch(
      fmt::format("SELECT token({}) FROM {} LIMIT {}",
                  join(partition_key, ", ", [](const KeyColumn& column) { return enquote(column.name, '"'); }),
                  name_in_cql(key.keyspace, table.name), sample_rows),
      Consistency::local_one, sample_rows, std::nullopt);
  if (page.columns.at(0).type.kind != CqlKind::bigint) return;  // Another partitioner than Murmur3.
  std::set<int64_t> tokens;
  for (BigEndianReader in(page.cells); !in.done();)
    tokens.insert(BigEndianReader(read_bytes(in).value_or("")).read<int64_t>());
  const double share = page.rows < sample_rows ? 1 : std::max(1e-12, std::ldexp(*tokens.rbegin(), -64) + 0.5);
  table.rows = static_cast<double>(page.rows) / share;
  if (partition_key.size() == 1) table.columns[0].distinct_values = static_cast<double>(tokens.size()) / share;
} catch (const SqlError& error) {
  if (error.state != sqlstate::source_error) throw;
}

}  // namespace

std::vector<std::string> list_keyspaces(Client& client) {
  std::vector<std::string> names = first_column(client.query("SELECT keyspace_name FROM system_schema.keyspaces"));
  std::erase_if(names, [](const std::string& name) { return name == "system" || name.starts_with("system_"); });
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> list_tables(Client& client, const std::string& keyspace) {
  auto names_in = [&](std::string_view select) {
    return first_column(client.query(fmt::format("{} WHERE keyspace_name = {}", select, enquote(keyspace, '\''))));
  };
  return concatenated(names_in("SELECT table_name FROM system_schema.tables"),
                      names_in("SELECT view_name FROM system_schema.views"));
}

std::string version_of(Client& client, const std::string& keyspace, const std::string& table) {
  return join(columns_of(client, keyspace, table), "\n", [](const TextRow& row) { return join(row, " "); }) +
         join(masked_columns(client, keyspace, table), " ");
}

void describe_table(Client& client, const std::string& keyspace, Table& table) {
  describe_columns(client, keyspace, table);
  estimate_size(client, table);
}

Listing list_keyspace(Client& client, const std::string& keyspace) {
  return map_to_vector(list_tables(client, keyspace), [&](const std::string& name) {
    Table table{.name = name};
    describe_columns(client, keyspace, table);
    return listed(table);
  });
}

}  // namespace tufa::cassandra
