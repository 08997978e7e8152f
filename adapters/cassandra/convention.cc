#include "adapters/cassandra/convention.h"

#include "adapters/cassandra/restrictions.h"
#include "conventions/constant_condition.h"
#include "conventions/enumerable/shipped_keys.h"

namespace tufa::cassandra {
namespace {

/// Its place in the primary key, or else the key's length.
size_t place_of(ColumnId column, const PrimaryKey& key, const Columns& columns) {
  return std::ranges::find(key.columns, columns[column].origin->name, &KeyColumn::name) - key.columns.begin();
}

/// Nothing unless the read is of one partition, in its clustering order or the exact reverse. Columns that are fixed
/// may be left out. No clustering value is NULL, but in a partition's only row.
std::optional<std::string> order_clause(const TableRead& read, const Columns& columns) {
  if (read.order.empty()) return "";
  const PrimaryKey& key = PrimaryKey::of(*read.table);
  const Restrictions where = Restrictions::of(key, read.where, columns);
  if (where.partitions(key) != 1) return std::nullopt;
  auto is_fixed = [&](size_t place) { return place < where.values.size() && where.values[place].size() == 1; };
  size_t next = key.partition_columns;
  std::optional<bool> is_reversed;
  for (const SortKey& sort_key : read.order) {
    const size_t place = place_of(sort_key.column, key, columns);
    if (is_fixed(place)) continue;
    while (is_fixed(next)) ++next;
    if (place != next++ || place == key.columns.size() || !key.columns[place].has_exact_order()) return std::nullopt;
    const bool reverses = sort_key.descending != key.columns[place].is_descending;
    if (std::exchange(is_reversed, reverses) == !reverses) return std::nullopt;
  }
  if (!is_reversed) return "";
  const std::span sorted = std::span(key.columns).first(next).subspan(key.partition_columns);
  return " ORDER BY " + join(sorted, ", ", [&](const KeyColumn& column) {
           return enquote(column.name, '"') + (column.is_descending != *is_reversed ? " DESC" : "");
         });
}

// Columns that nobody asked for come last. CQL needs one column, and with only static ones takes no clustering range.
std::string select_list(const Converter& converter, const PrimaryKey& key, const Columns& columns) {
  auto names = map_to_vector(converter.fetched.list(), [&](ColumnId id) { return columns[id].origin->name; });
  if (key.has_static_columns && !contains(names, key.columns.back().name)) names.push_back(key.columns.back().name);
  if (names.empty()) names.push_back(key.columns[0].name);
  return join(names, ", ", [](const std::string& name) { return enquote(name, '"'); });
}

std::string write_select(const Converter& converter, const TableRead& read, const Restrictions& restrictions,
                         const Columns& columns) {
  const PrimaryKey& key = PrimaryKey::of(*read.table);
  return fmt::format("SELECT {} FROM {}.{}{}{}{}", select_list(converter, key, columns), enquote(key.keyspace, '"'),
                     enquote(read.table->name, '"'), restrictions.where_clause(key), *order_clause(read, columns),
                     read.limit ? fmt::format(" LIMIT {}", *read.limit) : "");
}

bool uses_all(const Restrictions& restrictions, const Conjuncts& conditions) {
  return std::ranges::all_of(conditions, [&](Expr each) { return contains(restrictions.used, each); });
}

// To look a partition up takes about as long as to scan so many rows.
bool is_worth_looking_up(size_t partitions, const Table& table) {
  constexpr size_t always = 1000;
  constexpr double rows_per_lookup = 20;
  return partitions <= always || static_cast<double>(partitions) * rows_per_lookup <= table.rows;
}

}  // namespace

bool CassandraConvention::takes_keys(Builder& b, Expr subject) const {
  const std::optional<ColumnId> column = ordered_column(subject);
  const TableColumn* origin = column ? b.columns()[*column].origin : nullptr;
  const auto* key = origin != nullptr ? std::any_cast<KeyColumn>(&origin->native) : nullptr;
  return key != nullptr && key->is_of_partition && key->has_exact_equality();
}

Conjuncts CassandraConvention::exact(const TableRead& read, const Conjuncts& conditions, const Columns& columns) const {
  Conjuncts used = Restrictions::of(PrimaryKey::of(*read.table), read.where.followed_by(conditions), columns).used;
  std::erase_if(used, [&](Expr each) { return !contains(conditions, each); });
  return used;
}

// Once keys have named the partitions, more of the conditions can be said.
Conjuncts CassandraConvention::usable(const TableRead& read, const Conjuncts& conditions,
                                      const Columns& columns) const {
  const PrimaryKey& key = PrimaryKey::of(*read.table);
  Conjuncts on_key = conditions;
  std::erase_if(on_key, [&](Expr each) {
    const std::optional<ConstantCondition> test = ConstantCondition::of(each);
    return read.keys.empty() || !test || place_of(test->column, key, columns) == key.columns.size();
  });
  return on_key;
}

std::optional<std::string> CassandraConvention::obstacle_to_read(const TableRead& read, const Columns& columns) const {
  if (!uses_all(Restrictions::of(PrimaryKey::of(*read.table), read.where, columns), read.where))
    return "Cassandra is sent only values for the whole partition key, and then for a prefix of the clustering columns";
  if (read.grouping != nullptr) return "Cassandra's aggregates overflow, round and time out";
  if (read.limit > INT32_MAX) return "Cassandra takes no such limit";
  if (!order_clause(read, columns)) return "Cassandra sorts only one partition, in its clustering order or the reverse";
  return std::nullopt;
}

ReadRequest CassandraConvention::request(const Converter& converter, const Columns& columns) const {
  const TableRead read = *TableRead::of(converter.input);
  ReadRequest request = SourceConvention::request(converter, columns);
  request.statement =
      write_select(converter, read, Restrictions::of(PrimaryKey::of(*read.table), read.where, columns), columns);
  return request;
}

std::vector<std::string> CassandraConvention::statements(const Converter& converter, const Columns& columns,
                                                         const Cargo& cargo) const {
  constexpr size_t partitions_per_statement = 20;  // The coordinator asks for all at once.
  const TableRead read = *TableRead::of(converter.input);
  const PrimaryKey& key = PrimaryKey::of(*read.table);
  Conjuncts conditions = read.where.followed_by(read.hints);
  for (const auto& [filter, keys] : cargo.keys) {
    if (keys->count() && is_worth_looking_up(*keys->count(), *read.table))
      conditions.add(keys->list(filter->subject, 0, *keys->count()));
  }
  Restrictions chosen = Restrictions::of(key, conditions, columns);
  if (!uses_all(chosen, read.where) || !is_worth_looking_up(chosen.partitions(key).value_or(0), *read.table))
    chosen = Restrictions::of(key, read.where, columns);
  if (std::ranges::any_of(conditions, [](Expr each) { return each.is_boolean(false); }))
    chosen = {std::vector(key.partition_columns, std::vector<std::string>())};

  // With no partition there is nothing to sort, and Cassandra would refuse to.
  TableRead sent = read;
  if (chosen.partitions(key) == 0) sent.order.clear();
  return map_to_vector(chosen.in_parts(key, partitions_per_statement),
                       [&](const Restrictions& part) { return write_select(converter, sent, part, columns); });
}

}  // namespace tufa::cassandra
