#include "optimizer/rules/simplify.h"

#include <array>
#include <unordered_set>

#include "core/error.h"
#include "core/lists.h"
#include "optimizer/algebra/conditions.h"

namespace tufa {
namespace {

bool is_constant(Expr expr) { return expr.as_constant() != nullptr; }
bool is_known_before_the_run(Expr expr) { return is_constant(expr) || expr.as_argument(); }

struct Comparison {
  std::string_view name;
  std::string_view mirrored;
  std::string_view negated;
};

const Comparison& comparison_of(Expr call) {
  static constexpr std::array<Comparison, 6> comparisons{{
      {"=", "=", "<>"},
      {"<>", "<>", "="},
      {"<", ">", ">="},
      {"<=", ">=", ">"},
      {">", "<", "<="},
      {">=", "<=", "<"},
  }};
  return *std::ranges::find(comparisons, call.function().name, &Comparison::name);
}

Value run_kernel(ExprBuilder& b, Expr call) {
  std::vector<Column> args = map_to_vector(call.args(), [&](Expr arg) { return evaluate(b, arg).repeated(1); });
  return {call.type(), call.function().kernel({args, 1, call.type(), b.environment()}), 0};
}

std::optional<Expr> fold(ExprBuilder& b, Expr call) {
  if (call.function().strict && std::ranges::any_of(call.args(), &Expr::is_null)) return b.null(call.type());
  if (call.is_volatile() || !std::ranges::all_of(call.args(), is_known_before_the_run)) return std::nullopt;
  if (!std::ranges::all_of(call.args(), is_constant)) return b.derived_argument(call);
  try {
    return b.constant(run_kernel(b, call));
  } catch (const SqlError&) {
    return std::nullopt;
  }
}

/// The operand of a cast to a type that has more values, in the same order.
std::optional<Expr> widened_operand(Expr expr) {
  if (!expr.is_call_to(function_name::cast)) return std::nullopt;
  TypeId from = expr[0].type().id;
  TypeId to = expr.type().id;
  bool widens_integer = integer_types.contains(from) && (integer_types | TypeId::numeric).contains(to) && from < to;
  return widens_integer || (from == TypeId::date && datetime_types.contains(to)) ? std::optional(expr[0])
                                                                                 : std::nullopt;
}

/// The value of a narrower type that is next to a constant, and the side of it that it is on.
struct Neighbour {
  Expr value;
  std::weak_ordering side;
};

std::optional<Neighbour> neighbour_in(ExprBuilder& b, TypeId type, Expr constant) {
  if (!is_constant(constant)) return std::nullopt;
  if (constant.is_null()) return Neighbour{b.null(type), std::weak_ordering::equivalent};
  auto side_of = [&](Expr narrow) {
    return evaluate(b, b.cast(narrow, constant.type().id)).compare(*constant.as_constant());
  };
  try {
    Expr narrow = b.constant(evaluate(b, b.cast(constant, type)));
    // Where a time zone has skipped a whole day, two dates start at the same instant.
    Expr one = b.constant(Value::of(1));
    bool is_alone = constant.type().id != TypeId::timestamptz ||
                    (side_of(b.call("-", {narrow, one})) < 0 && side_of(b.call("+", {narrow, one})) > 0);
    return is_alone ? std::optional(Neighbour{narrow, side_of(narrow)}) : std::nullopt;
  } catch (const SqlError&) {
    return std::nullopt;
  }
}

// `id::numeric < 1.7` becomes `id < 2`, for which a source can use an index.
Expr simplify_comparison(ExprBuilder& b, Expr call) {
  if (is_known_before_the_run(call[0]) && !is_known_before_the_run(call[1])) return simplify(b, mirrored(b, call));
  std::optional<Expr> operand = widened_operand(call[0]);
  if (operand && call[1].as_argument() && integer_types.contains(call[1].type().id))
    return simplify(b, b.call(call.function().name, {*operand, b.cast(call[1], operand->type().id)}));
  std::optional<Neighbour> bound = operand ? neighbour_in(b, operand->type().id, call[1]) : std::nullopt;
  if (!bound) return call;
  std::string_view name = call.function().name;
  if (bound->side != 0) {
    if (name == "=" || name == "<>") return call;
    name = name[0] == '<' ? (bound->side < 0 ? "<=" : "<") : (bound->side < 0 ? ">" : ">=");
  }
  return simplify(b, b.call(name, {*operand, bound->value}));
}

Expr simplify_negation(ExprBuilder& b, Expr negation) {
  Expr condition = negation[0];
  if (condition.is_call_to(function_name::negation)) return condition[0];
  if (condition.is_call_to(function_name::is_null))
    return simplify(b, b.call(function_name::is_not_null, {condition[0]}));
  if (condition.is_comparison()) return simplify(b, b.call(comparison_of(condition).negated, condition.args()));
  if (condition.kind() != ExprKind::conjunction && condition.kind() != ExprKind::disjunction) return negation;
  auto negated = map_to_vector(condition.args(), [&](Expr part) { return b.negation(part); });
  return simplify(b, condition.kind() == ExprKind::conjunction ? b.disjunction(negated) : b.conjunction(negated));
}

// Sources know how to use an index for LIKE.
Expr as_pattern_match(ExprBuilder& b, Expr starts_with) {
  std::string pattern;
  for (char c : starts_with[1].as_constant()->get<Text>()) {
    if (c == '%' || c == '_' || c == '\\') pattern += '\\';
    pattern += c;
  }
  return simplify(b, b.call(function_name::like, {starts_with[0], b.constant(Value::of(pattern + "%", TypeId::text))}));
}

Expr simplify_call(ExprBuilder& b, Expr call) {
  if (call.as_argument()) return call;
  if (call.is_call_to(function_name::relabel)) return call[0];
  if (call.is_call_to(function_name::field) && call[0].is_call_to(function_name::row) && !call.is_volatile()) {
    return call[0][call[1].as_constant()->integer() + 1];
  }
  if (std::optional<Expr> folded = fold(b, call)) return *folded;
  if (call.is_call_to("starts_with") && is_constant(call[1])) return as_pattern_match(b, call);
  if (call.is_comparison()) return simplify_comparison(b, call);
  if (call.is_call_to(function_name::is_distinct) || call.is_call_to(function_name::is_not_distinct)) {
    return is_constant(call[0]) ? b.with_args(call, {call[1], call[0]}) : call;
  }
  return call.is_call_to(function_name::negation) ? simplify_negation(b, call) : call;
}

Expr simplify_connective(ExprBuilder& b, Expr expr) {
  const bool decisive = expr.kind() == ExprKind::disjunction;
  std::vector<Expr> kept;
  std::unordered_set<Expr> seen;
  for (Expr part : expr.args()) {
    if (part.is_boolean(decisive)) return part;
    if (!part.is_boolean(!decisive) && (part.is_volatile() || seen.insert(part).second)) kept.push_back(part);
  }
  return b.connective(expr.kind(), kept);
}

Expr simplify_case(ExprBuilder& b, Expr expr) {
  std::vector<Expr> kept;
  std::span rest(expr.args());
  for (; rest.size() > 1 && !rest[0].is_boolean(true); rest = rest.subspan(2)) {
    if (!is_constant(rest[0])) append_all(kept, rest.first(2));
  }
  kept.push_back(rest.size() > 1 ? rest[1] : rest[0]);
  return kept.size() == 1 ? kept[0] : b.with_args(expr, kept);
}

Expr simplify_coalesce(ExprBuilder& b, Expr expr) {
  std::vector<Expr> kept;
  for (Expr choice : expr.args()) {
    if (!choice.is_null() && (kept.empty() || !is_constant(kept.back()))) kept.push_back(choice);
  }
  return kept.size() > 1 ? b.with_args(expr, kept) : kept.empty() ? expr[0] : kept[0];
}

Expr simplify_in_list(ExprBuilder& b, Expr test) {
  std::span items = std::span(test.args()).subspan(1);
  if (items.size() == 1 || is_constant(test[0]) || !std::ranges::all_of(items, is_constant)) {
    return simplify(b, b.disjunction(map_to_vector(items, [&](Expr item) { return b.call("=", {test[0], item}); })));
  }
  std::optional<Expr> operand = widened_operand(test[0]);
  if (!operand) return test;
  std::vector unwrapped{*operand};
  for (Expr item : items) {
    std::optional<Neighbour> narrow = neighbour_in(b, operand->type().id, item);
    if (!narrow && operand->type().id == TypeId::date) return test;
    // Any other item is one that the operand cannot equal.
    if (narrow && narrow->side == 0) unwrapped.push_back(narrow->value);
  }
  return unwrapped.size() > 1 ? simplify(b, b.with_args(test, unwrapped)) : test;
}

/// (a AND b) OR (a AND c) becomes a AND (b OR c), so that a can be pushed down or be a join's key.
Conjuncts factor_disjunction(ExprBuilder& b, Expr disjunction) {
  std::vector<Conjuncts> choices(disjunction.args().begin(), disjunction.args().end());
  Conjuncts common;
  for (Expr condition : choices[0]) {
    bool in_all = std::ranges::all_of(choices, [&](const Conjuncts& choice) { return contains(choice, condition); });
    if (in_all && !condition.can_raise() && !condition.is_volatile()) common.add(condition);
  }
  if (common.empty()) return disjunction;
  for (Conjuncts& choice : choices) std::erase_if(choice, [&](Expr part) { return contains(common, part); });
  common.add(simplify(b, b.disjunction(map_to_vector(choices, [&](const auto& rest) { return b.conjunction(rest); }))));
  return common;
}

/// Where NULL is as good as false, which is so under AND and OR, but not under NOT.
Expr as_condition(ExprBuilder& b, Expr expr) {
  if (expr.is_null()) return b.boolean(false);
  if (expr.is_comparison() && expr[0] == expr[1] && !expr.is_volatile()) {
    bool holds = expr.function().name.find('=') != std::string::npos;
    return holds ? simplify(b, b.call(function_name::is_not_null, {expr[0]})) : b.boolean(false);
  }
  if (expr.kind() == ExprKind::disjunction || expr.kind() == ExprKind::conjunction) {
    auto parts = map_to_vector(expr.args(), [&](Expr part) { return as_condition(b, part); });
    if (expr.kind() == ExprKind::conjunction && contradicts_itself(parts)) return b.boolean(false);
    return simplify_connective(b, b.with_args(expr, parts));
  }
  return expr;
}

}  // namespace

Expr simplify(ExprBuilder& b, Expr expr) {
  expr = b.with_args(expr, map_to_vector(expr.args(), [&](Expr arg) { return simplify(b, arg); }));
  switch (expr.kind()) {
    case ExprKind::call: return simplify_call(b, expr);
    case ExprKind::conjunction:
    case ExprKind::disjunction: return simplify_connective(b, expr);
    case ExprKind::case_when: return simplify_case(b, expr);
    case ExprKind::coalesce: return simplify_coalesce(b, expr);
    case ExprKind::in_list: return simplify_in_list(b, expr);
    case ExprKind::column:
    case ExprKind::constant:
    case ExprKind::parameter:
    case ExprKind::subquery: break;
  }
  return expr;
}

Expr mirrored(ExprBuilder& b, Expr comparison) {
  return b.call(comparison_of(comparison).mirrored, {comparison[1], comparison[0]});
}

Value evaluate(ExprBuilder& b, Expr expr) {
  expr = simplify(b, expr);
  if (is_constant(expr)) return *expr.as_constant();
  if (expr.kind() == ExprKind::call) return run_kernel(b, expr);
  // Simplifying a special form drops the constants that decide nothing, so the first part left is needed next.
  std::vector<Expr> args = expr.args();
  Expr& next = *std::ranges::find_if_not(args, is_constant);
  next = b.constant(evaluate(b, next));
  return evaluate(b, b.with_args(expr, args));
}

Conjuncts simplify(ExprBuilder& b, const Conjuncts& where) {
  Conjuncts simplified;
  for (Expr condition : Conjuncts(simplify(b, b.conjunction(where)))) {
    condition = as_condition(b, condition);
    if (condition.is_boolean(true)) continue;
    if (is_constant(condition)) return b.boolean(false);
    for (Expr part : condition.kind() == ExprKind::disjunction ? factor_disjunction(b, condition) : condition) {
      simplified.add(part);
    }
  }
  return contradicts_itself(simplified) ? b.boolean(false) : simplified;
}

}  // namespace tufa
