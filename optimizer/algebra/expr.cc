#include "optimizer/algebra/expr.h"

#include <fmt/core.h>

#include <array>

#include "core/geometry/wkt.h"
#include "core/lists.h"
#include "optimizer/algebra/subquery.h"

namespace tufa {
namespace {

std::string print_constant(const Value& value) {
  if (value.is_null()) return "NULL";
  if (value.type().id == TypeId::geometry)
    return enquote(geometry::write_wkt(geometry::unpack(value.get<Geometry>()), geometry::Standard::extended), '\'');
  switch (info(value.type().id).category) {
    case TypeCategory::boolean: return value.get<bool>() ? "true" : "false";
    case TypeCategory::number: return value.to_string();
    default: return enquote(value.to_string(), '\'');
  }
}

bool is_cast(Expr expr) {
  return expr.is_call_to(function_name::cast) || expr.is_call_to(function_name::relabel) ||
         expr.is_call_to(function_name::fit);
}

/// IS NULL, IS DISTINCT FROM and their like.
bool is_test(Expr expr) { return expr.function().name.starts_with("IS "); }

/// Higher binds tighter.
int precedence(Expr expr) {
  if (expr.kind() == ExprKind::disjunction) return 0;
  if (expr.kind() == ExprKind::conjunction) return 1;
  if (expr.kind() == ExprKind::in_list) return 3;
  if (expr.kind() != ExprKind::call) return 5;
  if (expr.is_call_to(function_name::negation)) return 2;
  if (expr.is_comparison() || is_test(expr)) return 3;
  return is_operator_name(expr.function().name) ? 4 : 5;
}

class Printer {
 public:
  explicit Printer(const Columns& columns) : columns_(columns) {}

  std::string print(Expr expr) const {
    std::span args(expr.args());
    switch (expr.kind()) {
      case ExprKind::column: return columns_.name(*expr.as_column());
      case ExprKind::parameter: return "$" + columns_.name(*expr.as_parameter());
      case ExprKind::subquery: return fmt::format("{}({})", columns_.name(expr.as_subquery()->name), list(args));
      case ExprKind::constant: return print_constant(*expr.as_constant());
      case ExprKind::call: return call(expr);
      case ExprKind::conjunction: return operands(args, " AND ", 1);
      case ExprKind::disjunction: return operands(args, " OR ", 1);
      case ExprKind::coalesce: return fmt::format("coalesce({})", list(args));
      case ExprKind::in_list: return fmt::format("{} IN ({})", operand(args[0], 3), list(args.subspan(1)));
      case ExprKind::case_when: break;
    }
    std::string text = "CASE";
    for (; args.size() > 1; args = args.subspan(2)) {
      text += fmt::format(" WHEN {} THEN {}", print(args[0]), print(args[1]));
    }
    return text + (args[0].is_null() ? "" : " ELSE " + print(args[0])) + " END";
  }

  std::string operands(std::span<const Expr> args, std::string_view separator, int outer) const {
    return join(args, separator, [&](Expr arg) { return operand(arg, outer); });
  }

 private:
  std::string operand(Expr expr, int outer) const {
    return precedence(expr) > outer ? print(expr) : "(" + print(expr) + ")";
  }

  std::string list(std::span<const Expr> args) const { return operands(args, ", ", -1); }

  std::string call(Expr expr) const {
    std::string name = expr.is_call_to(function_name::like) ? "LIKE" : expr.function().name;
    int level = precedence(expr);
    if (is_cast(expr)) return operand(expr[0], 4) + "::" + expr.type().to_string();
    if (level == 5) return fmt::format("{}({})", name, list(expr.args()));
    if (expr.args().size() == 2) return operands(expr.args(), " " + name + " ", level);
    return is_test(expr) ? operand(expr[0], level) + " " + name : name + " " + operand(expr[0], level);
  }

  const Columns& columns_;
};

}  // namespace

std::optional<ColumnId> Expr::as_column() const {
  return kind() == ExprKind::column ? std::optional(node_->column) : std::nullopt;
}

std::optional<ColumnId> Expr::as_parameter() const {
  return kind() == ExprKind::parameter ? std::optional(node_->column) : std::nullopt;
}

bool Expr::is_comparison() const {
  constexpr std::array<std::string_view, 6> comparisons{"=", "<>", "<", "<=", ">", ">="};
  return kind() == ExprKind::call && contains(comparisons, function().name);
}

bool Expr::is_boolean(bool value) const {
  return node_->value && type().id == TypeId::boolean && !is_null() && node_->value->get<bool>() == value;
}

std::string Expr::to_string(const Columns& columns) const { return Printer(columns).print(*this); }

ColumnSet columns_of(std::span<const Expr> exprs) {
  ColumnSet columns;
  for (Expr expr : exprs) columns |= expr.columns();
  return columns;
}

std::optional<ColumnId> ordered_column(Expr expr) {
  bool widens = expr.is_call_to(function_name::cast) && integer_types.contains(expr[0].type().id) &&
                expr[0].type().id < expr.type().id && expr.type().id <= TypeId::numeric;
  return widens ? expr[0].as_column() : expr.as_column();
}

std::optional<std::pair<ColumnId, ColumnId>> equated_columns(Expr condition) {
  if (!condition.is_call_to("=")) return std::nullopt;
  std::optional<ColumnId> left = ordered_column(condition[0]);
  std::optional<ColumnId> right = ordered_column(condition[1]);
  return left && right ? std::optional(std::pair(*left, *right)) : std::nullopt;
}

std::optional<ColumnId> tested_column(Expr condition) {
  if (condition.kind() != ExprKind::in_list && !condition.is_comparison()) return std::nullopt;
  bool has_constants = std::ranges::all_of(std::span(condition.args()).subspan(1), &Expr::as_constant);
  return has_constants ? condition[0].as_column() : std::nullopt;
}

void Conjuncts::add(Expr condition) {
  if (condition.kind() == ExprKind::conjunction) {
    for (Expr part : condition.args()) add(part);
  } else if (!condition.is_boolean(true) && (condition.is_volatile() || !contains(*this, condition))) {
    push_back(condition);
  }
}

Conjuncts Conjuncts::followed_by(const Conjuncts& later) const {
  Conjuncts all = *this;
  for (Expr condition : later) all.add(condition);
  return all;
}

std::string Conjuncts::to_string(const Columns& columns) const {
  return empty() ? "true" : Printer(columns).operands(*this, " AND ", size() == 1 ? -1 : 1);
}

}  // namespace tufa
