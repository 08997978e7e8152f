#include "optimizer/metadata/metadata.h"

#include <algorithm>

#include "optimizer/algebra/operators.h"

namespace tufa {
namespace {

// Guesses, for what a source's catalog does not say.
constexpr double guessed_table_rows = 1000;
constexpr double guessed_distinct_values = 200;
constexpr double guessed_string_bytes = 32;
constexpr double guessed_equality = 0.05;
constexpr double guessed_range = 1.0 / 3;
constexpr double guessed_pattern = 0.1;
constexpr double guessed_nulls = 0.05;

constexpr double most_rows = 1e100;  // Keeps the cost of a huge cross join finite.

}  // namespace

double Metadata::rows(Rel rel) {
  if (auto known = rows_.find(rel); known != rows_.end()) return known->second;
  double estimate = std::clamp(estimate_rows(rel), 1.0, most_rows);
  return rows_[rel] = estimate;
}

double Metadata::estimate_rows(Rel rel) {
  if (const auto* subset = rel.as<Subset>()) return rows(subset->representative);
  if (const auto* scan = rel.as<Scan>()) return scan->table->rows.value_or(guessed_table_rows);
  if (const auto* values = rel.as<Values>()) return static_cast<double>(values->rows.size());
  if (const auto* group = rel.as<Aggregate>()) return group_count(group->keys, group->input);
  if (const auto* limit = rel.as<Limit>()) {
    double after_offset = rows(limit->input) - static_cast<double>(limit->offset);
    return limit->count ? std::min(after_offset, static_cast<double>(*limit->count)) : after_offset;
  }

  double sum = 0;
  double product = 1;
  for (Rel input : rel.inputs()) {
    sum += rows(input);
    product = std::min(product * rows(input), std::numeric_limits<double>::max());
  }
  if (const auto* filter = rel.as<Filter>()) return product * selectivity(filter->where, rel.inputs());
  if (const auto* filter = rel.as<Prefilter>()) return product * selectivity(filter->where, rel.inputs());
  if (const auto* group = rel.as<JoinGroup>()) return product * selectivity(group->on, rel.inputs());
  if (const auto* join = rel.as<Join>()) {
    return std::max({product * selectivity(join->on, rel.inputs()), join->keeps_left() ? rows(join->left) : 0,
                     join->keeps_right() ? rows(join->right) : 0});
  }
  return sum;
}

double Metadata::selectivity(const Conjuncts& where, std::span<const Rel> inputs) {
  double share = 1;
  for (Expr condition : where) share *= selectivity(condition, inputs);
  return share;
}

double Metadata::selectivity(Expr condition, std::span<const Rel> inputs) {
  if (condition.as_constant() != nullptr) return condition.is_boolean(true) ? 1 : 0;
  if (condition.kind() == ExprKind::conjunction) return selectivity(Conjuncts(condition), inputs);
  if (condition.kind() == ExprKind::disjunction) {
    double failing = 1;
    for (Expr choice : condition.args()) failing *= 1 - selectivity(choice, inputs);
    return 1 - failing;
  }
  if (condition.kind() == ExprKind::in_list) {
    auto choices = static_cast<double>(condition.args().size() - 1);
    return std::min(1.0, choices * equality_selectivity(condition[0], condition[1], inputs));
  }
  if (condition.is_call_to(function_name::negation))
    return std::max(1 - selectivity(condition[0], inputs), guessed_equality);
  if (condition.is_call_to("=") || condition.is_call_to(function_name::is_not_distinct)) {
    return equality_selectivity(condition[0], condition[1], inputs);
  }
  if (condition.is_call_to("<>")) return std::max(1 - equality_selectivity(condition[0], condition[1], inputs), 0.5);
  if (condition.is_call_to(function_name::is_null)) return guessed_nulls;
  if (condition.is_call_to(function_name::is_not_null)) return 1 - guessed_nulls;
  if (condition.is_call_to(function_name::like)) return guessed_pattern;
  return condition.is_comparison() ? guessed_range : 0.5;
}

double Metadata::equality_selectivity(Expr a, Expr b, std::span<const Rel> inputs) {
  std::optional<double> of_a = distinct_values(a);
  std::optional<double> of_b = distinct_values(b);
  if (of_a || of_b) return 1 / std::max({of_a.value_or(1), of_b.value_or(1), 1.0});

  // With no statistics, two columns that are joined are taken for the smaller table's key and a reference to it.
  double smaller = most_rows;
  for (Rel input : inputs) {
    for (ColumnId column : (input.columns() & (a.columns() | b.columns())).list()) {
      smaller = std::min(smaller, rows_at_origin(column, input));
    }
  }
  return a.columns().empty() || b.columns().empty() ? std::max(guessed_equality, 1 / smaller) : 1 / smaller;
}

std::optional<double> Metadata::distinct_values(Expr expr) const {
  ColumnList columns = expr.columns().list();
  const TableColumn* origin = columns.size() == 1 ? columns_[columns[0]].origin : nullptr;
  return origin != nullptr ? origin->distinct_values : std::nullopt;
}

double Metadata::group_count(const ColumnSet& keys, Rel input) {
  double groups = 1;
  for (ColumnId key : keys.list()) {
    const TableColumn* origin = columns_[key].origin;
    groups *= origin != nullptr ? origin->distinct_values.value_or(guessed_distinct_values) : guessed_distinct_values;
  }
  return std::min(groups, rows(input));
}

double Metadata::rows_at_origin(ColumnId column, Rel rel) {
  if (const auto* subset = rel.as<Subset>()) return rows_at_origin(column, subset->representative);
  for (Rel input : rel.inputs()) {
    if (input.columns().contains(column)) return rows_at_origin(column, input);
  }
  return rows(rel);
}

double Metadata::row_bytes(const ColumnSet& columns) const {
  double bytes = 0;
  for (ColumnId column : columns.list()) {
    const ColumnInfo& about = columns_[column];
    double by_type = info(about.type.id).size > 0 ? info(about.type.id).size : guessed_string_bytes;
    bytes += about.origin != nullptr ? about.origin->average_bytes.value_or(by_type) : by_type;
  }
  return bytes;
}

}  // namespace tufa
