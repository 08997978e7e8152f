#include "adapters/cassandra/restrictions.h"

#include <map>
#include <unordered_set>

#include "adapters/cassandra/literals.h"
#include "conventions/constant_condition.h"
#include "core/lists.h"

namespace tufa::cassandra {
namespace {

using Literals = std::vector<std::string>;
using Tests = std::vector<std::pair<Expr, ConstantCondition>>;

// Lists multiply, and the coordinator has to hold their product.
constexpr size_t most_combinations = 100'000;

/// Those that all the equalities allow. Nothing if there is no equality.
std::optional<Literals> allowed_values(const Tests& tests, const KeyColumn& column, bool may_be_empty) {
  std::optional<Literals> allowed;
  for (const auto& [condition, test] : tests) {
    if (test.comparison != "=" || !column.has_exact_equality()) continue;
    Literals own;
    std::unordered_set<std::string> seen;
    for (const Value& value : test.values) {
      const std::optional<std::string> literal = literal_equal_to(value, column);
      const bool is_possible = literal && (may_be_empty || (literal != "''" && literal != "0x"));
      if (is_possible && seen.insert(*literal).second) own.push_back(*literal);
    }
    std::erase_if(allowed ? *allowed : allowed.emplace(std::move(own)),
                  [&](const std::string& literal) { return !seen.contains(literal); });
  }
  return allowed;
}

void add_bounds(Restrictions& found, const Tests& tests, const KeyColumn& column) {
  for (const auto is_of_side : {&ConstantCondition::is_lower_bound, &ConstantCondition::is_upper_bound}) {
    for (const auto& [condition, test] : tests) {
      if (!(test.*is_of_side)() || !column.has_exact_order()) continue;
      const std::optional<std::string> literal = literal_bound(test.values[0], column, test.rounds_up());
      if (!literal || literal == "''" || literal == "0x") continue;  // An empty bound may be taken for none.
      found.bounds.push_back(fmt::format("{} {}", test.comparison, *literal));
      found.used.add(condition);
      break;
    }
  }
}

}  // namespace

Restrictions Restrictions::of(const PrimaryKey& key, std::span<const Expr> conditions, const Columns& columns) {
  std::map<std::string, Tests> tests_by_column;
  for (Expr condition : conditions) {
    if (std::optional<ConstantCondition> test = ConstantCondition::of(condition))
      tests_by_column[columns[test->column].origin->name].emplace_back(condition, *test);
  }
  Restrictions found;
  size_t combinations = 1;
  for (const KeyColumn& column : key.columns) {
    const Tests& tests = tests_by_column[column.name];
    const bool is_whole_key = column.is_of_partition && key.partition_columns == 1;
    std::optional<Literals> values = allowed_values(tests, column, !is_whole_key);
    if (!values || (combinations *= std::max<size_t>(values->size(), 1)) > most_combinations) {
      if (column.is_of_partition) return {};
      add_bounds(found, tests, column);
      break;
    }
    found.values.push_back(std::move(*values));
    for (const auto& [condition, test] : tests) {
      if (test.comparison == "=") found.used.add(condition);
    }
  }
  return found;
}

std::optional<size_t> Restrictions::partitions(const PrimaryKey& key) const {
  if (values.empty()) return std::nullopt;
  size_t count = 1;
  for (const Literals& literals : std::span(values).first(key.partition_columns)) count *= literals.size();
  return count;
}

std::string Restrictions::where_clause(const PrimaryKey& key) const {
  std::vector<std::string> terms;
  for (const Literals& literals : values) {
    const std::string name = enquote(key.columns[terms.size()].name, '"');
    terms.push_back(literals.size() == 1 ? fmt::format("{} = {}", name, literals[0])
                                         : fmt::format("{} IN ({})", name, join(literals, ", ")));
  }
  for (const std::string& bound : bounds)
    terms.push_back(fmt::format("{} {}", enquote(key.columns[values.size()].name, '"'), bound));
  return terms.empty() ? "" : " WHERE " + join(terms, " AND ");
}

std::vector<Restrictions> Restrictions::in_parts(const PrimaryKey& key, size_t most_partitions) const {
  const size_t count = partitions(key).value_or(0);
  if (count <= most_partitions) return {*this};
  const auto longest = std::ranges::max_element(std::span(values).first(key.partition_columns), {}, &Literals::size);
  const size_t step = std::max<size_t>(1, most_partitions / (count / longest->size()));
  Restrictions part{values, bounds};
  std::vector<Restrictions> parts;
  for (std::span rest(*longest); !rest.empty(); rest = rest.subspan(std::min(step, rest.size()))) {
    const std::span taken = rest.first(std::min(step, rest.size()));
    part.values[&*longest - values.data()] = {taken.begin(), taken.end()};
    append_all(parts, part.in_parts(key, most_partitions));
  }
  return parts;
}

}  // namespace tufa::cassandra
