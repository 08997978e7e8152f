#include "server/catalog/definition_text.h"

#include "core/lists.h"

namespace tufa {
namespace {

std::string column_list(const CatalogRelation& table, const ColumnNumbers& numbers) {
  return join(numbers, ", ", [&](int16_t number) { return quote_name(table.column(number).name); });
}

}  // namespace

std::string key_definition(const CatalogRelation& index, size_t position) {
  const int16_t number = index.keys[position];
  return number == 0 ? index.index->keys[position].column : quote_name(index.column(number).name);
}

std::string index_definition(SystemCatalog& catalog, const CatalogRelation& index, bool is_pretty) {
  const ListedIndex& listed = *index.index;
  std::vector<std::string> keys;
  keys.reserve(listed.keys.size());
  for (const ListedIndex::Key& key : listed.keys)
    keys.push_back(key_definition(index, keys.size()) + (key.descending ? " DESC" : ""));
  const std::string table = is_pretty
                                ? catalog.shortest_name(*index.table)
                                : fmt::format("{}.{}", quote_name(index.schema->name()), quote_name(index.table->name));
  const std::string condition = is_pretty ? listed.condition : "(" + listed.condition + ")";
  return fmt::format("CREATE {}INDEX {} ON {} USING {} ({}){}",
                     listed.kind == ListedIndex::Kind::plain ? "" : "UNIQUE ", quote_name(index.name), table,
                     listed.method, join(keys, ", "), listed.condition.empty() ? "" : " WHERE " + condition);
}

std::string constraint_definition(SystemCatalog& catalog, const CatalogConstraint& constraint) {
  const std::string columns = column_list(*constraint.table, constraint.columns);
  const ListedForeignKey* key = constraint.foreign_key;
  if (key == nullptr) return fmt::format("{} ({})", constraint.kind() == 'p' ? "PRIMARY KEY" : "UNIQUE", columns);
  auto on = [](std::string_view event, const std::string& action) {
    return action == "NO ACTION" ? "" : fmt::format(" ON {} {}", event, action);
  };
  return fmt::format("FOREIGN KEY ({}) REFERENCES {}({}){}{}", columns, catalog.shortest_name(*constraint.target),
                     column_list(*constraint.target, constraint.target_columns), on("UPDATE", key->on_update),
                     on("DELETE", key->on_delete));
}

}  // namespace tufa
