// Puts into words why work stays in Tufa.

#include <fmt/core.h>

#include "conventions/remote/pushable.h"
#include "core/lists.h"

namespace tufa {
namespace {

std::string signature_of(std::string_view function, std::span<const Expr> args, Type result) {
  auto type_of = [](Expr arg) { return info(arg.type().id).sql_name; };
  if (function == function_name::cast)
    return fmt::format("a cast from {} to {}", type_of(args[0]), info(result.id).sql_name);
  if (function == "CASE" || function == "COALESCE") return fmt::format("{} of {}", function, info(result.id).sql_name);
  if (is_operator_name(function) && args.size() == 2)
    return fmt::format("{} {} {}", type_of(args[0]), function, type_of(args[1]));
  return fmt::format("{}({})", function, join(function == "IN" ? args.first(1) : args, ", ", type_of));
}

std::string against_call(const Translator& translator, std::string_view function, std::span<const Expr> args,
                         Type result, bool can_raise);

/// Of the innermost part that cannot be sent.
std::string against(const Translator& translator, Expr expr) {
  const std::string_view source = translator.dialect().name();
  if (expr.as_column())
    return fmt::format("{} does not compare {} as Postgres does", source, expr.to_string(translator.columns()));
  if (expr.as_constant() != nullptr)
    return fmt::format("{} has no literal for {}", source, expr.to_string(translator.columns()));
  if (expr.as_parameter()) return "it depends on a row of the query around it";
  if (expr.as_subquery() != nullptr) return fmt::format("{} cannot run a subquery in it", source);
  if (expr.is_volatile()) return "it is volatile";
  if (expr.can_raise() && expr.is_fixed()) return "a constant in it fails, maybe in a branch that is not taken";
  const bool is_connective = expr.kind() == ExprKind::conjunction || expr.kind() == ExprKind::disjunction;
  if (expr.depth() > translator.dialect().max_depth() ||
      (is_connective &&
       std::ranges::all_of(expr.args(), [&](Expr arg) { return translator.operand(arg).has_value(); }))) {
    return fmt::format("the expression is too large for {}", source);
  }
  return against_call(translator, function_of(expr), expr.args(), expr.type(), raises_itself(expr));
}

std::string against_call(const Translator& translator, std::string_view function, std::span<const Expr> args,
                         Type result, bool can_raise) {
  for (Expr arg : args) {
    if (!translator.operand(arg)) return against(translator, arg);
  }
  return translator.refusal(function, args, result, can_raise)
      .value_or(
          fmt::format("{} has no exact form of {}", translator.dialect().name(), signature_of(function, args, result)));
}

}  // namespace

std::string describe(const Translator& translator, const Obstacle& obstacle) {
  if (obstacle.expr) return against(translator, *obstacle.expr);
  if (obstacle.call == nullptr) return fmt::format(fmt::runtime(obstacle.reason), translator.dialect().name());
  const AggregateCall& call = *obstacle.call;
  for (Expr condition : call.filter) {
    if (!translator.is_exact(condition)) return against(translator, condition);
  }
  return against_call(translator, call.function->name, call.args, translator.columns()[call.column].type, false);
}

}  // namespace tufa
