#include "optimizer/views/facts.h"

#include "core/lists.h"
#include "optimizer/algebra/conditions.h"
#include "optimizer/rules/simplify.h"

namespace tufa {
namespace {

constexpr TypeSet exact_numbers = integer_types | TypeId::numeric;

bool are_both(TypeSet types, Type a, Type b) { return types.contains(a.id) && types.contains(b.id); }

bool is_exact_arithmetic(Expr expr) {
  const bool is_arithmetic = expr.is_call_to("+") || expr.is_call_to("-") || expr.is_call_to("*") ||
                             expr.is_call_to(function_name::cast) || expr.is_call_to(function_name::fit);
  return is_arithmetic && are_both(exact_numbers, expr.type(), expr[0].type());
}

bool tests_against_constants(Expr condition) {
  return (condition.is_comparison() || condition.kind() == ExprKind::in_list) &&
         std::ranges::all_of(std::span(condition.args()).subspan(1),
                             [](Expr item) { return item.as_constant() != nullptr && !item.is_null(); });
}

/// '<' or '>' for a bound.
char direction_of(Expr test) { return test.is_comparison() && !test.is_call_to("<>") ? test.function().name[0] : '='; }

}  // namespace

Facts::Facts(ExprBuilder& b, const Conjuncts& known, const ColumnSet& never_null) : b_(b) {
  auto rank = [&](ColumnId column) { return std::pair(b.columns()[column].type.id, column); };
  for (Expr condition : known) {
    const auto pair = equated_columns(condition);
    if (!pair) continue;
    const Type first = b.columns()[pair->first].type;
    const Type second = b.columns()[pair->second].type;
    if (!are_both(integer_types, first, second) && !are_both(text_types, first, second) &&
        (first != second || !equal_means_identical(first)))
      continue;
    // The narrowest leads, so that standing in for another takes no cast that could fail.
    ColumnId kept = leader(pair->first);
    ColumnId gone = leader(pair->second);
    if (rank(gone) < rank(kept)) std::swap(kept, gone);
    if (kept != gone) leaders_[gone] = kept;
  }
  for (Expr condition : known) known_.add(canonical(condition));
  for (ColumnId column : never_null.list()) never_null_.add(leader(column));
  for (Expr condition : known_) never_null_ |= rejects_nulls_in(condition);
}

ColumnId Facts::leader(ColumnId column) const {
  while (leaders_.contains(column)) column = leaders_.at(column);
  return column;
}

Expr Facts::canonical(Expr expr) const {
  const Expr led = b_.replace(expr, [&](Expr part) -> std::optional<Expr> {
    if (!part.as_column()) return std::nullopt;
    const Expr other = b_.column(leader(*part.as_column()));
    return integer_types.contains(part.type().id) ? b_.cast(other, part.type()) : other;
  });
  return respelt(led != expr ? simplify(b_, led) : expr);
}

Expr Facts::respelt(Expr expr) const {
  expr = b_.with_args(expr, map_to_vector(expr.args(), [&](Expr arg) { return respelt(arg); }));
  if (expr.args().size() != 2 || expr[0].hash() <= expr[1].hash()) return expr;
  if (expr.is_comparison()) return expr[0].columns().empty() || expr[1].columns().empty() ? expr : mirrored(b_, expr);
  const bool commutes = (expr.is_call_to("+") || expr.is_call_to("*")) && is_exact_arithmetic(expr) &&
                        expr[0].type().id == expr[1].type().id;
  return commutes ? b_.with_args(expr, {expr[1], expr[0]}) : expr;
}

bool Facts::implies(const Conjuncts& conditions) const {
  return std::ranges::all_of(conditions, [&](Expr condition) { return implies(condition); });
}

bool Facts::follows(Expr wanted, const Conjuncts& known) const {
  auto part_follows = [&](Expr part) { return follows(part, known); };
  if (wanted.is_boolean(true) || contains(known, wanted)) return true;
  if (wanted.kind() == ExprKind::conjunction) return std::ranges::all_of(wanted.args(), part_follows);
  if (wanted.kind() == ExprKind::disjunction && std::ranges::any_of(wanted.args(), part_follows)) return true;
  const bool asks_for_a_value =
      wanted.is_call_to(function_name::is_not_null) || (wanted.is_call_to("=") && wanted[0] == wanted[1]);
  if (asks_for_a_value && is_never_null(wanted[0])) return true;
  return std::ranges::any_of(known, [&](Expr fact) {
    if (fact.kind() != ExprKind::disjunction) return narrows(fact, wanted);
    return std::ranges::all_of(fact.args(), [&](Expr choice) { return follows(wanted, choice); });
  });
}

bool Facts::narrows(Expr known, Expr wanted) const {
  if (!tests_against_constants(known) || !tests_against_constants(wanted) || known[0] != wanted[0]) return false;
  const Type type = known[1].type();
  if (type.id != wanted[1].type().id && !are_both(text_types, type, wanted[1].type())) return false;
  if (wanted.is_call_to("<>")) return !admits(known, *wanted[1].as_constant());
  if (known.is_call_to("=") || known.kind() == ExprKind::in_list) {
    return std::ranges::all_of(std::span(known.args()).subspan(1),
                               [&](Expr item) { return admits(wanted, *item.as_constant()); });
  }
  if (direction_of(known) == '=' || direction_of(known) != direction_of(wanted)) return false;
  const Value& bound = *known[1].as_constant();
  if (admits(wanted, bound)) return true;
  if (admits(known, bound)) return false;
  if (bound.compare(*wanted[1].as_constant()) == 0) return true;
  if (!(integer_types | TypeId::date).contains(type.id)) return false;
  const Expr step = b_.call(direction_of(known) == '<' ? "-" : "+", {known[1], b_.constant(Value::of(1))});
  const Expr nearest = simplify(b_, b_.cast(step, type));
  return nearest.as_constant() != nullptr && admits(wanted, *nearest.as_constant());
}

bool Facts::fixes(Expr value) const {
  value = canonical(value);
  if (value.as_constant() != nullptr || (value.type().id == TypeId::boolean && follows(value, known_))) return true;
  return std::ranges::any_of(known_, [&](Expr fact) {
    return (fact.is_call_to(function_name::is_null) || (fact.is_call_to("=") && tests_against_constants(fact))) &&
           fact[0] == value;
  });
}

bool Facts::is_never_null(Expr value) const {
  if (value.as_constant() != nullptr) return !value.is_null();
  if (const std::optional<ColumnId> column = value.as_column()) return never_null_.contains(leader(*column));
  return is_exact_arithmetic(value) && std::ranges::all_of(value.args(), [&](Expr arg) { return is_never_null(arg); });
}

}  // namespace tufa
