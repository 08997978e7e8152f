#include "conventions/constant_condition.h"

namespace tufa {
namespace {

std::optional<ColumnId> widened_column(Expr subject) {
  const bool widens_real = subject.is_call_to(function_name::cast) && subject[0].type().id == TypeId::float4 &&
                           subject.type().id == TypeId::float8;
  return ordered_column(widens_real ? subject[0] : subject);
}

}  // namespace

std::optional<ConstantCondition> ConstantCondition::of(Expr condition) {
  const bool is_negated = condition.is_call_to(function_name::negation);
  if (const std::optional<ColumnId> flag = (is_negated ? condition[0] : condition).as_column())
    return ConstantCondition{*flag, "=", {Value::of(!is_negated)}};
  const bool is_list = condition.kind() == ExprKind::in_list;
  const std::optional<ColumnId> column =
      is_list || condition.is_comparison() ? widened_column(condition[0]) : std::nullopt;
  if (!column) return std::nullopt;
  ConstantCondition test{*column, is_list ? std::string_view("=") : condition.function().name};
  for (Expr item : std::span(condition.args()).subspan(1)) {
    if (item.as_constant() == nullptr || item.is_null()) return std::nullopt;
    test.values.push_back(*item.as_constant());
  }
  return test;
}

std::optional<int64_t> whole_number_in(const Value& value, int64_t least, int64_t most) {
  const Numeric number = value.type().id == TypeId::numeric ? value.get<Numeric>() : Numeric(value.integer());
  const std::optional<int64_t> whole = number.to_int64();
  return whole && Numeric(*whole) == number && *whole >= least && *whole <= most ? whole : std::nullopt;
}

std::optional<int64_t> unix_millis_of(const Value& value, bool rounds_up) {
  constexpr int64_t micros_per_milli = 1000;
  const auto instant = value.get<TimestampTz>();
  if (!is_finite(instant)) return std::nullopt;
  return floor_divide(ticks(instant) + (rounds_up ? micros_per_milli - 1 : 0), micros_per_milli) -
         unix_epoch_days * (micros_per_day / micros_per_milli);
}

}  // namespace tufa
