#include "conventions/remote/translator.h"

#include <fmt/args.h>
#include <fmt/format.h>

#include "core/lists.h"

namespace tufa {
namespace {

bool is_connective(Expr expr) { return expr.kind() == ExprKind::conjunction || expr.kind() == ExprKind::disjunction; }

std::string_view separator_of(Expr connective) { return connective.kind() == ExprKind::conjunction ? " AND " : " OR "; }

std::string_view function_of(Expr expr) {
  if (expr.kind() == ExprKind::call) return expr.function().name;
  return expr.kind() == ExprKind::in_list ? "IN" : expr.kind() == ExprKind::coalesce ? "COALESCE" : "CASE";
}

bool fits(const Translation& row, Expr expr, const Call& call) {
  if (call.args.empty() ||
      !row.types.contains(expr.kind() == ExprKind::case_when ? call.result.id : call.args[0].type.id)) {
    return false;
  }
  auto mentions = [&](std::string_view placeholder) { return row.sql.find(placeholder) != std::string::npos; };
  bool takes_any_number = mentions("{all}") || mentions("{rest}") || mentions("{branches}");
  return fmt::format(", {},", row.functions).find(fmt::format(", {},", function_of(expr))) != std::string::npos &&
         (takes_any_number || call.args.size() == (mentions("{1}") ? 2 : 1)) &&
         (!mentions("{bare}") || call.args[0].column != nullptr) && (row.only_if == nullptr || row.only_if(call));
}

std::string branches_of(std::span<const Operand> args) {
  std::string text;
  for (; args.size() > 1; args = args.subspan(2)) text += fmt::format("WHEN {} THEN {} ", args[0].sql, args[1].sql);
  return args.empty() ? text : text + "ELSE " + args[0].sql;
}

std::string fill(const Translation& row, Expr expr, std::span<const Operand> args) {
  fmt::dynamic_format_arg_store<fmt::format_context> values;
  for (size_t i = 0; i < std::min<size_t>(args.size(), 2); ++i) values.push_back(args[i].sql);
  values.push_back(fmt::arg("all", join(args, ", ", &Operand::sql)));
  values.push_back(fmt::arg("rest", join(args.subspan(1), ", ", &Operand::sql)));
  values.push_back(fmt::arg("branches", expr.kind() == ExprKind::case_when ? branches_of(args) : ""));
  values.push_back(fmt::arg("bare", args[0].bare));
  values.push_back(fmt::arg("f", std::string(function_of(expr))));
  values.push_back(fmt::arg("type", expr.type().to_string()));
  return fmt::vformat(row.sql, values);
}

}  // namespace

// A source folds constants before it looks at a row, and evaluates the parts of an AND in any order.
bool Translator::may_send(Expr expr) const {
  if (expr.is_volatile() || expr.depth() > dialect_.max_depth()) return false;
  if (is_connective(expr) && expr.args().size() > dialect_.max_terms()) return false;
  return !expr.can_raise() || (dialect_.raises_alike() && !expr.columns().empty() && !is_connective(expr));
}

std::optional<Operand> Translator::column(ColumnId id) const {
  const ColumnInfo& about = columns_[id];
  if (about.origin == nullptr) return Operand{about.type, computed_.contains(id) ? computed_.at(id) : "?"};
  std::optional<std::string> sql = dialect_.value_of(*about.origin);
  if (!sql) return std::nullopt;
  return Operand{about.type, *sql, nullptr, about.origin, dialect_.quote(about.origin->name)};
}

std::optional<Operand> Translator::operand(Expr expr) const {
  if (std::optional<ColumnId> id = expr.as_column()) return column(*id);
  if (const Value* value = expr.as_constant()) {
    std::optional<std::string> sql = dialect_.literal(*value);
    return sql ? std::optional(Operand{expr.type(), *sql, value}) : std::nullopt;
  }
  std::optional<std::vector<Operand>> args = operands(expr);
  if (!args) return std::nullopt;
  std::optional<std::string> sql =
      is_connective(expr) ? join(*args, separator_of(expr), &Operand::sql) : translate(expr, *args, Fidelity::exact);
  return sql ? std::optional(Operand{expr.type(), "(" + *sql + ")"}) : std::nullopt;
}

std::optional<std::vector<Operand>> Translator::operands(Expr expr) const {
  if (!may_send(expr)) return std::nullopt;
  std::vector<Operand> args;
  for (Expr arg : expr.args()) {
    std::optional<Operand> translated = operand(arg);
    if (!translated) return std::nullopt;
    args.push_back(std::move(*translated));
  }
  return args;
}

std::optional<std::string> Translator::translate(Expr expr, std::span<const Operand> args, Fidelity fidelity) const {
  for (const Translation& row : dialect_.translations()) {
    if (row.fidelity == fidelity && fits(row, expr, {args, expr.type()})) return fill(row, expr, args);
  }
  return std::nullopt;
}

std::optional<Translator::Condition> Translator::condition(Expr expr) const {
  if (is_connective(expr)) return connective(expr);
  if (expr.args().empty()) {
    std::optional<Operand> leaf = operand(expr);
    return leaf ? std::optional(Condition{leaf->sql, Fidelity::exact}) : std::nullopt;
  }
  std::optional<std::vector<Operand>> args = operands(expr);
  if (!args) return std::nullopt;
  std::optional<std::string> exact = translate(expr, *args, Fidelity::exact);
  std::optional<std::string> loose = translate(expr, *args, Fidelity::superset);
  if (exact) return Condition{loose && loose != exact ? *loose + " AND " + *exact : *exact, Fidelity::exact};
  return loose ? std::optional(Condition{*loose, Fidelity::superset}) : std::nullopt;
}

// An AND that loses a part keeps more rows. An OR that loses one keeps fewer, which would be wrong.
std::optional<Translator::Condition> Translator::connective(Expr expr) const {
  if (!may_send(expr)) return std::nullopt;
  std::vector<std::string> parts;
  Fidelity fidelity = Fidelity::exact;
  for (Expr arg : expr.args()) {
    std::optional<Condition> part = condition(arg);
    if (!part && expr.kind() == ExprKind::disjunction) return std::nullopt;
    if (!part || part->fidelity == Fidelity::superset) fidelity = Fidelity::superset;
    if (part) parts.push_back(std::move(part->sql));
  }
  if (parts.empty()) return std::nullopt;
  return Condition{"(" + join(parts, separator_of(expr)) + ")", fidelity};
}

bool Translator::can_sort(const ColumnSet& rows, const Ordering& order) const {
  auto can_carry = [&](ColumnId id) {
    return columns_[id].origin == nullptr || dialect_.sorts_rows_with(*columns_[id].origin);
  };
  return order.empty() || (order_by(order) && std::ranges::all_of(rows.list(), can_carry));
}

std::optional<std::string> Translator::order_by(const Ordering& order) const {
  std::vector<std::string> keys;
  for (const SortKey& key : order) {
    std::optional<Operand> value = column(key.column);
    std::optional<std::string> sql = value ? dialect_.sort_key(*value, key) : std::nullopt;
    if (!sql) return std::nullopt;
    keys.push_back(std::move(*sql));
  }
  return join(keys, ", ");
}

}  // namespace tufa
