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

bool lists(std::string_view names, std::string_view name) {
  for (size_t end = 0; end != std::string_view::npos; names.remove_prefix(std::min(end + 2, names.size()))) {
    end = names.find(", ");
    if (names.substr(0, end) == name) return true;
  }
  return false;
}

bool fits(const Translation& row, std::string_view function, const Call& call) {
  auto has_type = [&](const Operand& arg) { return row.types.contains(arg.type.id); };
  if (call.args.empty() || !lists(row.functions, function)) return false;
  if (!(function == "CASE"           ? row.types.contains(call.result.id)
        : is_operator_name(function) ? std::ranges::all_of(call.args, has_type)
                                     : has_type(call.args[0]))) {
    return false;
  }
  auto mentions = [&](std::string_view placeholder) { return row.sql.find(placeholder) != std::string::npos; };
  bool takes_any_number = mentions("{all}") || mentions("{rest}") || mentions("{branches}");
  return (takes_any_number || call.args.size() == (mentions("{1}") ? 2 : 1)) &&
         (!mentions("{bare}") || call.args[0].column != nullptr) && (row.only_if == nullptr || row.only_if(call));
}

std::string branches_of(std::span<const Operand> args) {
  std::string text;
  for (; args.size() > 1; args = args.subspan(2)) text += fmt::format("WHEN {} THEN {} ", args[0].sql, args[1].sql);
  return args.empty() ? text : text + "ELSE " + args[0].sql;
}

std::string fill(const Translation& row, std::string_view function, const Call& call) {
  std::span args = call.args;
  fmt::dynamic_format_arg_store<fmt::format_context> values;
  for (size_t i = 0; i < std::min<size_t>(args.size(), 2); ++i) values.push_back(args[i].sql);
  values.push_back(fmt::arg("all", join(args, ", ", &Operand::sql)));
  values.push_back(fmt::arg("rest", join(args.subspan(1), ", ", &Operand::sql)));
  values.push_back(fmt::arg("branches", function == "CASE" ? branches_of(args) : ""));
  values.push_back(fmt::arg("bare", args[0].bare));
  values.push_back(fmt::arg("f", std::string(function)));
  values.push_back(fmt::arg("type", call.result.to_string()));
  return fmt::vformat(row.sql, values);
}

}  // namespace

// A source folds constants before it looks at a row, and evaluates the parts of an AND in any order.
bool Translator::may_send(Expr expr) const {
  if (expr.as_subquery() != nullptr || expr.as_parameter()) return false;
  if (!is_for_execution()) return true;
  if (expr.is_volatile() || expr.depth() > dialect_.max_depth()) return false;
  if (is_connective(expr) && expr.args().size() > dialect_.max_terms()) return false;
  return !expr.can_raise() || (dialect_.raises_alike() && !expr.columns().empty() && !is_connective(expr));
}

std::optional<Operand> Translator::column(ColumnId id) const {
  const ColumnInfo& about = columns_[id];
  if (about.origin == nullptr)
    return Operand{.type = about.type, .sql = text_of(id), .is_only_printed = !is_for_execution()};
  std::optional<std::string> sql = dialect_.value_of(*about.origin, text_of(id));
  if (!sql) return std::nullopt;
  return Operand{about.type,         *sql,        nullptr,
                 about.origin,       text_of(id), about.origin->nullable || padded_.contains(id),
                 !is_for_execution()};
}

std::optional<Operand> Translator::operand(Expr expr) const {
  if (std::optional<ColumnId> id = expr.as_column()) return column(*id);
  if (const Value* value = expr.as_constant()) {
    std::optional<std::string> sql = dialect_.literal(*value);
    return sql ? std::optional(Operand{expr.type(), *sql, value}) : std::nullopt;
  }
  std::optional<std::vector<Operand>> args = may_send(expr) ? operands(expr.args()) : std::nullopt;
  if (!args) return std::nullopt;
  std::optional<std::string> sql = is_connective(expr)
                                       ? join(*args, separator_of(expr), &Operand::sql)
                                       : translate(function_of(expr), {*args, expr.type()}, Fidelity::exact);
  return sql ? std::optional(Operand{expr.type(), "(" + *sql + ")"}) : std::nullopt;
}

std::optional<std::vector<Operand>> Translator::operands(std::span<const Expr> exprs) const {
  std::vector<Operand> args;
  for (Expr arg : exprs) {
    std::optional<Operand> translated = operand(arg);
    if (!translated) return std::nullopt;
    args.push_back(std::move(*translated));
  }
  return args;
}

std::optional<std::string> Translator::translate(std::string_view function, const Call& call, Fidelity fidelity) const {
  for (const Translation& row : dialect_.translations()) {
    Fidelity counts_as = row.fidelity == Fidelity::unchecked && !is_for_execution() ? Fidelity::exact : row.fidelity;
    if (counts_as == fidelity && fits(row, function, call)) return fill(row, function, call);
  }
  return std::nullopt;
}

std::optional<Translator::Condition> Translator::condition(Expr expr) const {
  if (is_connective(expr)) return connective(expr);
  if (expr.args().empty()) {
    std::optional<Operand> leaf = operand(expr);
    return leaf ? std::optional(Condition{leaf->sql, Fidelity::exact}) : std::nullopt;
  }
  std::optional<std::vector<Operand>> args = may_send(expr) ? operands(expr.args()) : std::nullopt;
  if (!args) return std::nullopt;
  std::optional<std::string> exact = translate(function_of(expr), {*args, expr.type()}, Fidelity::exact);
  std::optional<std::string> loose = translate(function_of(expr), {*args, expr.type()}, Fidelity::superset);
  if (exact) return Condition{loose && loose != exact ? *loose + " AND " + *exact : *exact, Fidelity::exact};
  return loose ? std::optional(Condition{*loose, Fidelity::superset}) : std::nullopt;
}

bool Translator::is_exact(const Conjuncts& conditions) const {
  return std::ranges::all_of(conditions, [&](Expr each) {
    std::optional<Condition> sent = condition(each);
    return sent && sent->fidelity == Fidelity::exact;
  });
}

// FILTER becomes a CASE, since not every dialect has it and aggregates pass over NULL.
std::optional<std::string> Translator::aggregate(const AggregateCall& call) const {
  if (call.args.empty() && call.filter.empty()) return "count(*)";
  std::optional<Operand> arg = call.args.empty() ? Operand{TypeId::int4, "1"} : operand(call.args[0]);
  if (!arg || call.args.size() > 1 || !call.order.empty() || !is_exact(call.filter)) return std::nullopt;
  if (call.distinct) arg->sql = dialect_.group_key(*arg);
  if (!call.filter.empty()) {
    auto sql_of = [&](Expr each) { return condition(each)->sql; };
    arg->sql = fmt::format("CASE WHEN {} THEN {} END", join(call.filter, " AND ", sql_of), arg->sql);
  }
  if (call.distinct) arg->sql.insert(0, "DISTINCT ");
  if (call.function->name == "count") return "count(" + arg->sql + ")";
  return translate(call.function->name, {{&*arg, 1}, call.function->result}, Fidelity::exact);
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
