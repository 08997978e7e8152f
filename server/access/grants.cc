#include "server/access/grants.h"

#include "core/error.h"
#include "core/lists.h"
#include "core/types/text.h"

namespace tufa {

const Grants& Grants::everything() {
  static const Grants* const all = [] {
    auto* grants = new Grants;
    grants->is_everything_ = true;
    return grants;
  }();
  return *all;
}

void Grants::add(const std::string& source, const std::string& schema, const std::string& table, Columns columns) {
  sources_[source][schema][table] = std::move(columns);
}

std::vector<Grants::Entry> Grants::entries() const {
  std::vector<Entry> all;
  for (const auto& [source, schemas] : sources_) {
    for (const auto& [schema, tables] : schemas) {
      for (const auto& [table, columns] : tables) all.push_back({source, schema, table, columns});
    }
  }
  return all;
}

void Grants::name_own_schema(const std::string& source, const std::string& name) {
  own_schemas_[source] = name;
  if (name.empty() || !sources_.contains(source) || !sources_.at(source).contains(name)) return;
  Tables named = std::move(sources_.at(source).extract(name).mapped());
  sources_.at(source)[""].merge(named);
  if (!named.empty()) {
    throw SqlError(sqlstate::config_file_error, "{0}.{2} is granted twice, the second time as {0}.{1}.{2}", source,
                   name, named.begin()->first);
  }
}

const Grants::Tables* Grants::find(const std::string& source, const std::string& schema) const {
  if (!sources_.contains(source)) return nullptr;
  const bool is_own = own_schemas_.contains(source) && own_schemas_.at(source) == schema;
  const auto found = sources_.at(source).find(is_own ? "" : schema);
  return found == sources_.at(source).end() ? nullptr : &found->second;
}

bool Grants::has_schema(const std::string& source, const std::string& schema) const {
  return is_everything_ || find(source, schema) != nullptr;
}

// A table's own grant goes before that of all tables, so it can hold something back. A slip of case must not undo that.
const Grants::Columns* Grants::find(const std::string& source, const std::string& schema,
                                    const std::string& table) const {
  static const Columns all;
  if (is_everything_) return &all;
  const Tables* tables = find(source, schema);
  if (tables == nullptr) return nullptr;
  if (tables->contains(table)) return &tables->at(table);
  const auto of_all = tables->find(all_tables);
  if (of_all == tables->end()) return nullptr;
  for (const auto& [name, columns] : *tables) {
    if (!of_all->second && equals_ignoring_case(name, table)) return &columns;
  }
  return &of_all->second;
}

bool Grants::has_table(const std::string& source, const std::string& schema, const std::string& table) const {
  const Columns* columns = find(source, schema, table);
  return columns != nullptr && (!*columns || !(*columns)->empty());
}

bool Grants::has_whole_table(const std::string& source, const std::string& schema, const std::string& table) const {
  const Columns* columns = find(source, schema, table);
  return columns != nullptr && !*columns;
}

TablePtr Grants::narrowed(const std::string& schema, const TablePtr& table) const {
  const Columns& granted = *find(table->source, schema, table->name);
  if (!granted) return table;
  auto narrow = std::make_shared<Table>(*table);
  std::erase_if(narrow->columns, [&](const TableColumn& column) { return !granted->contains(column.name); });
  // Moves the positions up to the first that has gone, and drops the rest. Returns whether none has.
  auto renumber = [&](std::vector<size_t>& positions) {
    for (size_t i = 0; i < positions.size(); ++i) {
      positions[i] = std::ranges::find(narrow->columns, table->columns[positions[i]].name, &TableColumn::name) -
                     narrow->columns.begin();
      if (positions[i] < narrow->columns.size()) continue;
      positions.resize(i);
      return false;
    }
    return true;
  };
  if (!renumber(narrow->primary_key)) narrow->primary_key.clear();
  for (Index& index : narrow->indexes) {
    index.is_unique &= renumber(index.columns);
    index.ordered_columns = std::min(index.ordered_columns, index.columns.size());
  }
  std::erase_if(narrow->indexes, [](const Index& index) { return index.columns.empty(); });
  return narrow;
}

// A Schema leaves out the keys whose tables or columns are missing. The text of an index could name any column.
Listing Grants::narrowed(const std::string& source, const Listing& listing) const {
  Listing narrow;
  for (const ListedTable& table : listing) {
    if (!has_table(source, "", table.name)) continue;
    ListedTable& shown = narrow.emplace_back(table);
    const Columns& granted = *find(source, "", table.name);
    if (!granted) continue;
    std::erase_if(shown.columns, [&](const ListedColumn& column) { return !granted->contains(column.name); });
    std::erase_if(shown.indexes, [](const ListedIndex& index) {
      return !index.condition.empty() || std::ranges::any_of(index.keys, &ListedIndex::Key::is_expression);
    });
  }
  return narrow;
}

}  // namespace tufa
