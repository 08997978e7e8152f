#include "core/error.h"
#include "core/functions/strict.h"

namespace tufa {
namespace {

/// `advance` gives nothing past the end of the type's range.
template <class T, class Step, class Advance>
Set<T> series(T first, T last, const Step& step, Advance advance) {
  if (step == Step()) throw SqlError(sqlstate::invalid_parameter_value, "step size cannot equal zero");
  return Set<T>([next = std::optional(first), last, rises = step > Step(), advance]() mutable -> std::optional<T> {
    if (!next || (rises ? *next > last : *next < last)) return std::nullopt;
    return std::exchange(next, advance(*next));
  });
}

template <std::integral T>
constexpr auto integers = [](T first, T last, T step) {
  return series(first, last, step, [step](T value) {
    return __builtin_add_overflow(value, step, &value) ? std::nullopt : std::optional(value);
  });
};

constexpr auto numbers = [](const Numeric& first, const Numeric& last, const Numeric& step) {
  if (!first.is_finite() || !last.is_finite() || !step.is_finite()) {
    throw SqlError(sqlstate::invalid_parameter_value, "start, stop and step of a series must be finite");
  }
  return series(first, last, step, [step](const Numeric& value) -> std::optional<Numeric> {
    try {
      return value + step;
    } catch (const SqlError&) {
      return std::nullopt;  // It overflows, and so is past the last.
    }
  });
};

}  // namespace

void add_series(Functions& functions) {
  constexpr std::string_view name = "generate_series";
  functions.total(function_name::one_row, [](const Datum& value) { return Set<Datum>(std::vector{value}); });
  functions.strict(name, integers<int32_t>).with_defaults({{"step", "1"}});
  functions.strict(name, integers<int64_t>).with_defaults({{"step", "1"}});
  functions.strict(name, numbers).with_defaults({{"step", "1"}});
  functions.strict(name, [](Timestamp first, Timestamp last, Interval step) {
    return series(first, last, step, [step](Timestamp time) { return add(time, step); });
  });
  functions.strict(name, [](Call call, TimestampTz first, TimestampTz last, Interval step) {
    return series(first, last, step,
                  [step, zone = call.environment.zone](TimestampTz time) { return add(time, step, zone); });
  });
}

}  // namespace tufa
