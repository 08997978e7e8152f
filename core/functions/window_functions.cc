#include "core/error.h"
#include "core/functions/strict.h"

namespace tufa {
namespace {

template <class T>
T checked_offset(const std::optional<T>& offset) {
  if (!offset) throw SqlError(sqlstate::null_value_not_allowed, "frame offset must not be null");

  bool is_nan = false;
  if constexpr (std::same_as<T, double>) is_nan = std::isnan(*offset);
  if constexpr (std::same_as<T, Numeric>) is_nan = offset->is_nan();
  if (*offset < T() || is_nan)
    throw SqlError(sqlstate::invalid_preceding_or_following_size,
                   "invalid preceding or following size in window function");
  return *offset;
}

// Where an infinite offset leads back from an infinity, every number is taken to be within the bound.
void add_frame_bounds(Functions& functions) {
  using function_name::range_bound;
  using MaybeSpan = std::optional<Interval>;
  functions.strict(function_name::frame_offset, [](std::optional<int64_t> offset) { return checked_offset(offset); });
  functions.strict(range_bound,
                   [](const Numeric& key, const std::optional<Numeric>& offset, bool subtracts, bool is_upper) {
                     const Numeric bound = subtracts ? key - checked_offset(offset) : key + checked_offset(offset);
                     return bound.is_nan() && !key.is_nan() ? Numeric::infinity(is_upper ? 1 : -1) : bound;
                   });
  functions.strict(range_bound, [](double key, std::optional<double> offset, bool subtracts, bool is_upper) {
    const double bound = subtracts ? key - checked_offset(offset) : key + checked_offset(offset);
    return std::isnan(bound) && !std::isnan(key) ? (is_upper ? HUGE_VAL : -HUGE_VAL) : bound;
  });
  static constexpr auto step = [](MaybeSpan offset, bool subtracts) {
    return subtracts ? negate(checked_offset(offset)) : checked_offset(offset);
  };
  functions.strict(range_bound, [](Interval key, MaybeSpan offset, bool subtracts, bool /*is_upper*/) {
    return add(key, step(offset, subtracts));
  });
  functions.strict(range_bound, [](Timestamp key, MaybeSpan offset, bool subtracts, bool /*is_upper*/) {
    return add(key, step(offset, subtracts));
  });
  functions.strict(range_bound, [](Call call, TimestampTz key, MaybeSpan offset, bool subtracts, bool /*is_upper*/) {
    return add(key, step(offset, subtracts), call.environment.zone);
  });
  functions.strict(range_bound, [](TimeOfDay key, MaybeSpan offset, bool subtracts, bool /*is_upper*/) {
    return add(Interval{.micros = static_cast<int64_t>(key)},
               step(offset ? MaybeSpan(Interval{.micros = offset->micros}) : offset, subtracts));
  });
}

}  // namespace

// Only their signatures: what they give depends on a row's place among others, which the window operator knows.
void add_window_functions(Functions& functions) {
  using enum TypeId;
  for (const char* name : {"row_number", "rank", "dense_rank"})
    functions.add({.name = name, .result = int8, .raises = Raises::never});
  for (const char* name : {"percent_rank", "cume_dist"})
    functions.add({.name = name, .result = float8, .raises = Raises::never});
  for (const char* name : {"first_value", "last_value"})
    functions.add({.name = name, .parameters = {anyelement}, .result = anyelement, .raises = Raises::never});
  for (const char* name : {"lag", "lead"}) {
    functions
        .add(
            {.name = name, .parameters = {anyelement, int4, anyelement}, .result = anyelement, .raises = Raises::never})
        .with_defaults({{"offset", "1"}, {"default"}});
  }
  functions.add({"ntile", {int4}, int4});
  functions.add({"nth_value", {anyelement, int4}, anyelement});
  add_frame_bounds(functions);
}

}  // namespace tufa
