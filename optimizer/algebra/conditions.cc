#include "optimizer/algebra/conditions.h"

#include <map>

namespace tufa {
namespace {

bool holds(std::string_view comparison, std::weak_ordering order) {
  if (comparison == "<>") return order != 0;
  return comparison.find(order < 0 ? '<' : order > 0 ? '>' : '=') != std::string_view::npos;
}

/// For tests of one column against constants.
bool exclude_each_other(std::span<const Expr> tests) {
  std::optional<Expr> low;
  std::optional<Expr> high;
  for (Expr test : tests) {
    if (test.is_call_to("=") && !test[1].is_null()) {
      return std::ranges::any_of(tests, [&](Expr other) { return !admits(other, *test[1].as_constant()); });
    }
    if (!test.is_comparison() || test.is_call_to("<>") || test[1].is_null()) continue;
    std::optional<Expr>& bound = test.function().name[0] == '>' ? low : high;
    if (!bound || admits(*bound, *test[1].as_constant())) bound = test;
  }
  return low && high && !(admits(*low, *(*high)[1].as_constant()) && admits(*high, *(*low)[1].as_constant()));
}

}  // namespace

bool admits(Expr test, const Value& value) {
  return std::ranges::any_of(std::span(test.args()).subspan(1), [&](Expr item) {
    return !item.is_null() &&
           holds(test.is_comparison() ? test.function().name : "=", value.compare(*item.as_constant()));
  });
}

ColumnSet nulled_by(Expr expr) {
  if (expr.as_column()) return expr.columns();
  if (expr.kind() == ExprKind::in_list) return nulled_by(expr[0]);
  ColumnSet columns;
  if (expr.kind() != ExprKind::call || !expr.function().strict) return columns;
  for (Expr arg : expr.args()) columns |= nulled_by(arg);
  return columns;
}

bool contradicts_itself(std::span<const Expr> conditions) {
  std::map<ColumnId, std::vector<Expr>> tests;
  ColumnSet null;
  ColumnSet not_null;
  for (Expr condition : conditions) {
    if (std::optional<ColumnId> column = tested_column(condition)) tests[*column].push_back(condition);
    if (condition.is_call_to(function_name::is_null) && condition[0].as_column()) null |= condition.columns();
    not_null |= rejects_nulls_in(condition);
  }
  return null.intersects(not_null) ||
         std::ranges::any_of(tests, [](const auto& of_one) { return exclude_each_other(of_one.second); });
}

ColumnSet rejects_nulls_in(Expr condition) {
  if (condition.is_call_to(function_name::is_not_null)) return nulled_by(condition[0]);
  if (condition.kind() != ExprKind::conjunction && condition.kind() != ExprKind::disjunction)
    return nulled_by(condition);
  ColumnSet columns = rejects_nulls_in(condition[0]);
  for (Expr part : std::span(condition.args()).subspan(1)) {
    columns =
        condition.kind() == ExprKind::conjunction ? columns | rejects_nulls_in(part) : columns & rejects_nulls_in(part);
  }
  return columns;
}

ColumnSet matched_columns(const Conjuncts& on, Rel side) {
  ColumnSet matched;
  for (Expr condition : on) {
    for (size_t i = 0; is_equality(condition) && !condition.is_volatile() && i < 2; ++i) {
      std::optional<ColumnId> column = ordered_column(condition[i]);
      if (column && side.columns().contains(*column) && !side.columns().intersects(condition[1 - i].columns()))
        matched.add(*column);
    }
  }
  return matched;
}

bool is_determined_by(Expr expr, const ColumnSet& keys) {
  if (std::optional<ColumnId> column = expr.as_column()) {
    return keys.contains(*column) && equal_means_identical(expr.type());
  }
  bool only_compares = expr.is_comparison() || expr.kind() == ExprKind::in_list ||
                       expr.is_call_to(function_name::is_null) || expr.is_call_to(function_name::is_not_null);
  return !expr.is_volatile() && std::ranges::all_of(expr.args(), [&](Expr arg) {
    return only_compares && arg.as_column() ? keys.contains(arg.columns()) : is_determined_by(arg, keys);
  });
}

}  // namespace tufa
