#include "adapters/adapter.h"

#include <fstream>

#include "core/error.h"

namespace tufa {

std::optional<std::string> SourceConfig::password() const {
  if (password_file.empty()) return std::nullopt;
  std::ifstream file(base_directory / password_file);
  std::string line;
  if (!std::getline(file, line))
    throw SqlError(sqlstate::cannot_connect, "its password_file is empty or cannot be read");
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

std::string SourceConfig::jdbc_url_or(const std::optional<std::string>& derived) const {
  if (!jdbc_url.empty() || derived) return jdbc_url.empty() ? *derived : jdbc_url;
  throw SqlError(sqlstate::config_file_error, "needs a jdbc_url, since its url would not work from another machine")
      .with_hint(
          "To do without, the url needs one host, a user, and no socket, file or option for TLS but Postgres's "
          "sslmode.");
}

void Connection::check_versions(std::span<const TablePtr> tables) {
  if (tables.empty()) return;
  for (size_t i = 0; const std::string& version : versions(tables)) {
    if (const Table& table = *tables[i++]; version != table.version)
      throw SqlError(sqlstate::source_schema_changed, R"(table "{}" has changed)", table.name);
  }
}

ListedTable listed(const Table& table) {
  ListedTable entry{.name = table.name, .rows = table.rows};
  for (const TableColumn& column : table.columns) {
    if (!column.is_hidden) entry.columns.push_back({column.name, column.type, column.nullable});
  }
  auto key_at = [&](size_t position) { return ListedIndex::Key{table.columns[position].name}; };
  if (!table.primary_key.empty())
    entry.indexes.push_back({"", ListedIndex::Kind::primary_key, map_to_vector(table.primary_key, key_at)});
  return entry;
}

std::string Connection::materialized_query(const Table& /*table*/) {
  throw SqlError(sqlstate::wrong_object_type, "this kind of source has no materialized views");
}

Listing Connection::list() {
  return map_to_vector(table_names(""), [&](const std::string& name) {
    Table table{.name = name};
    describe(table);
    return listed(table);
  });
}

}  // namespace tufa
