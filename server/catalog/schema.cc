#include "server/catalog/schema.h"

#include <fmt/core.h>

#include "core/lists.h"
#include "core/names.h"
#include "core/types/text.h"

namespace tufa {
namespace {

using Kind = ListedIndex::Kind;

/// MySQL and SQLite may spell a key's column in another case than its table does. 0 if there is none.
int16_t number_of(const ListedTable& table, const std::string& column) {
  const std::vector<size_t> found = Identifier{column}.find_in(map_to_vector(table.columns, &ListedColumn::name));
  return static_cast<int16_t>(found.empty() ? 0 : found[0] + 1);
}

ColumnNumbers numbers_of(const ListedTable& table, const std::vector<std::string>& columns) {
  return map_to_vector(columns, [&](const std::string& column) { return number_of(table, column); });
}

/// As PostgreSQL would name it, unless it has a name of its own that can go after its table's.
std::string name_for(const ListedTable& table, const ListedIndex& index) {
  if (!index.name.empty()) return fmt::format("{}_{}", table.name, index.name);
  if (index.kind == Kind::primary_key) return table.name + "_pkey";
  return fmt::format("{}_{}_key", table.name, join(index.keys, "_", &ListedIndex::Key::column));
}

template <class Map, class Key>
typename Map::mapped_type find_or_null(const Map& map, const Key& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : found->second;
}

}  // namespace

Schema::Schema(std::string name, Oid oid, std::shared_ptr<const Listing> listing, const OidFinder& oid_of)
    : name_(std::move(name)), oid_(oid), listing_(std::move(listing)) {
  std::vector<const ListedTable*> tables = map_to_vector(*listing_, [](const ListedTable& table) { return &table; });
  std::erase_if(tables, [](const ListedTable* table) { return table->name.empty(); });  // No query could name it.
  std::ranges::sort(tables, {}, &ListedTable::name);
  std::unordered_map<std::string_view, int> index_names;  // In MySQL, two tables may each have one of a name.
  for (const ListedTable* table : tables) {
    add({oid_of({'r', table->name}), table->name, this, table});
    for (const ListedIndex& index : table->indexes) ++index_names[index.name];
  }
  for (size_t i = 0; i < tables.size(); ++i) {
    for (const ListedIndex& index : tables[i]->indexes)
      add_index(relations_[i], index, !index.name.empty() && index_names[index.name] == 1, oid_of);
  }
  for (size_t i = 0; i < tables.size(); ++i) {
    for (const ListedForeignKey& key : tables[i]->foreign_keys) add_foreign_key(relations_[i], key, oid_of);
  }
  for (const CatalogConstraint& constraint : constraints_) constraints_by_oid_[constraint.oid] = &constraint;
}

CatalogRelation& Schema::add(CatalogRelation relation) {
  CatalogRelation& added = relations_.emplace_back(std::move(relation));
  by_name_[added.name] = &added;
  by_oid_[added.oid] = &added;
  return added;
}

void Schema::add_index(CatalogRelation& table, const ListedIndex& index, bool may_keep_name, const OidFinder& oid_of) {
  ColumnNumbers keys;
  for (const ListedIndex::Key& key : index.keys) {
    keys.push_back(key.is_expression ? int16_t{0} : number_of(*table.listed, key.column));
    if (keys.back() == 0 && !key.is_expression) return;  // The reader may not see that column.
  }
  const std::string stem = name_for(*table.listed, index);
  std::string name = may_keep_name && !by_name_.contains(index.name) ? index.name : stem;
  for (int suffix = 1; by_name_.contains(name); ++suffix) name = stem + std::to_string(suffix);
  const std::string_view part = index.name.empty() ? name : index.name;

  const CatalogRelation& added = add({.oid = oid_of({'i', table.name, part}),
                                      .name = name,
                                      .schema = this,
                                      .listed = table.listed,
                                      .index = &index,
                                      .table = &table,
                                      .keys = keys});
  table.indexes.push_back(&added);
  if (index.kind >= Kind::unique_constraint)
    constraints_.push_back({oid_of({'u', table.name, part}), name, &table, keys, &added});
}

void Schema::add_foreign_key(CatalogRelation& table, const ListedForeignKey& key, const OidFinder& oid_of) {
  CatalogRelation* target = find_or_null(by_name_, key.target);
  if (target == nullptr) {  // SQLite keeps the name as the key spelt it.
    const auto alike = std::ranges::find_if(
        relations_, [&](const CatalogRelation& each) { return equals_ignoring_case(each.name, key.target); });
    if (alike == relations_.end()) return;
    target = &*alike;
  }
  const ColumnNumbers columns = numbers_of(*table.listed, key.columns);
  ColumnNumbers target_columns = numbers_of(*target->listed, key.target_columns);
  const CatalogRelation* best = nullptr;
  for (const CatalogRelation* index : target->indexes) {
    if (target_columns.empty() && index->index->kind == Kind::primary_key) target_columns = index->keys;
    if (std::ranges::is_permutation(index->keys, target_columns) &&
        (best == nullptr || index->index->kind > best->index->kind))
      best = index;
  }
  if (columns.size() != target_columns.size() || contains(columns, 0) || contains(target_columns, 0)) return;

  std::string name = key.name.empty() ? fmt::format("{}_{}_fkey", table.name, join(key.columns, "_")) : key.name;
  auto is_namesake = [&](const CatalogRelation* index) {
    return index->name == name && index->index->kind >= Kind::unique_constraint;
  };
  while (std::ranges::any_of(table.indexes, is_namesake)) name += "_fkey";
  const std::string part =
      fmt::format("{} {} {}", name, key.target, key.name.empty() ? &key - table.listed->foreign_keys.data() : 0);
  constraints_.push_back({oid_of({'f', table.name, part}), name, &table, columns, best, &key, target, target_columns});
  table.is_in_a_foreign_key = target->is_in_a_foreign_key = true;
}

const CatalogRelation* Schema::find(std::string_view name) const { return find_or_null(by_name_, name); }
const CatalogRelation* Schema::find(Oid oid) const { return find_or_null(by_oid_, oid); }
const CatalogConstraint* Schema::find_constraint(Oid oid) const { return find_or_null(constraints_by_oid_, oid); }

}  // namespace tufa
