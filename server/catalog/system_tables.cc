#include "server/catalog/system_tables.h"

#include <absl/strings/str_split.h>

#include "server/catalog/definitions.h"

namespace tufa {
namespace {

ListedColumn read_column(std::string_view word) {
  const bool nullable = !word.ends_with('!');
  word.remove_suffix(nullable ? 0 : 1);
  const size_t colon = word.find(':');
  return {std::string(word.substr(0, colon)), type_named(word.substr(colon + 1)).value(), nullable};
}

TablePtr as_table(std::string_view schema, const ListedTable& listed) {
  auto table = std::make_shared<Table>(
      Table{.source = std::string(schema), .name = listed.name, .convention = &system_convention()});
  for (const ListedColumn& column : listed.columns)
    table->columns.push_back({column.name, column.type, column.nullable});
  if (!listed.is_view) {
    table->columns.push_back({.name = "tableoid", .type = TypeId::oid, .nullable = false, .is_hidden = true});
    table->columns.push_back({.name = "xmin", .type = TypeId::xid, .nullable = false, .is_hidden = true});
  }
  return table;
}

struct SystemSchema {
  SystemSchema(std::string_view name, Oid oid, std::string_view definitions) {
    auto listing = std::make_shared<Listing>();
    std::map<std::string, Oid, std::less<>> oids;
    const std::vector<std::string> entries = absl::StrSplit(std::string(definitions), ';', absl::SkipWhitespace());
    for (const std::string& entry : entries) {
      const std::vector<std::string> words = absl::StrSplit(entry, absl::ByAnyChar(" \n"), absl::SkipEmpty());
      listing->push_back({.name = words[0],
                          .is_view = words[2] == "v",
                          .columns = map_to_vector(std::span(words).subspan(3), read_column)});
      oids[words[0]] = parse_oid(words[1]);
      tables[words[0]] = as_table(name, listing->back());
    }
    schema = std::make_shared<Schema>(std::string(name), oid, listing,
                                      [&](const ObjectKey& key) { return oids.find(key.table)->second; });
  }

  std::map<std::string, TablePtr, std::less<>> tables;
  std::shared_ptr<const Schema> schema;
};

// Never destroyed, like the workers that use them.
const SystemSchema& named(std::string_view name) {
  if (name == catalog_schema) {
    static const auto* const catalog = new SystemSchema(name, oids::catalog_schema, pg_catalog_definitions);
    return *catalog;
  }
  if (name == gateway_schema) {
    static const auto* const own = new SystemSchema(name, oids::gateway_schema, gateway_definitions);
    return *own;
  }
  static const auto* const standard = new SystemSchema(name, oids::information_schema, information_schema_definitions);
  return *standard;
}

}  // namespace

const SourceConvention& system_convention() {
  static const auto* const convention = new SourceConvention("System", std::string(catalog_schema));
  return *convention;
}

TablePtr find_system_table(std::string_view schema, std::string_view name) {
  if (schema == catalog_schema ? !name.starts_with("pg_") : schema != information_schema && schema != gateway_schema)
    return nullptr;
  const auto& tables = named(schema).tables;
  const auto found = tables.find(name);
  return found == tables.end() ? nullptr : found->second;
}

Oid oid_of_system_table(const Table& table) { return system_schema(table.source)->find(table.name)->oid; }

const std::shared_ptr<const Schema>& system_schema(std::string_view name) { return named(name).schema; }

}  // namespace tufa
