#include "core/functions/accumulator.h"
#include "core/functions/checked.h"
#include "core/lists.h"

// Aggregates that keep all their values.

namespace tufa {
namespace {

using enum TypeId;

template <class T, class Result>
struct Concatenation {
  void add(T value, std::optional<T> separator) {
    if (text && separator) *text += *separator;
    if (!text) text.emplace();
    check_value_size(static_cast<double>(text->size() + value.size()));
    *text += value;
  }
  std::optional<Result> finish() const { return text ? std::optional(Result(*text)) : std::nullopt; }
  size_t heap_bytes() const { return text ? text->capacity() : 0; }

  std::optional<std::string> text;
};

/// Of arrays, it makes an array with a dimension more.
struct Collection {
  void add(const Datum& value) {
    items.push_back(value);
    bytes += sizeof value + value.bytes.size();
  }

  std::optional<ArrayValue> finish() const {
    if (items.empty()) return std::nullopt;
    if (!is_array(items[0].type)) return ArrayValue::of(items[0].type, items);
    return ArrayValue::stack(element_of(items[0].type), map_to_vector(items, [](const Datum& item) {
                               if (item.is_null)
                                 throw SqlError(sqlstate::null_value_not_allowed, "cannot accumulate null arrays");
                               ArrayValue slice = ArrayValue::unpack(item.bytes);
                               if (slice.items.empty())
                                 throw SqlError(sqlstate::array_subscript_error, "cannot accumulate empty arrays");
                               return slice;
                             }));
  }

  size_t heap_bytes() const { return bytes; }

  std::vector<Datum> items;
  size_t bytes = 0;
};

std::vector<Datum> without_nulls(const ArrayValue& sorted) {
  std::vector<Datum> values = sorted.items;
  std::erase_if(values, [](const Datum& value) { return value.is_null; });
  return values;
}

double checked_fraction(double fraction) {
  if (fraction >= 0 && fraction <= 1) return fraction;
  throw SqlError(sqlstate::numeric_out_of_range, "percentile value {} is not between 0 and 1", fraction);
}

Datum discrete_percentile(double fraction, const std::vector<Datum>& values) {
  return values[std::max<size_t>(static_cast<size_t>(std::ceil(fraction * static_cast<double>(values.size()))), 1) - 1];
}

Datum continuous_percentile(double fraction, const std::vector<Datum>& values) {
  const double place = fraction * static_cast<double>(values.size() - 1);
  const double share = place - std::floor(place);
  const Datum& low = values[static_cast<size_t>(place)];
  const Datum& high = values[static_cast<size_t>(std::ceil(place))];
  if (share == 0) return low;
  if (low.type == float8) return Datum::of(low.as<double>() + share * (high.as<double>() - low.as<double>()));
  return Datum::of(add(multiply(add(high.as<Interval>(), negate(low.as<Interval>())), share), low.as<Interval>()));
}

using Percentile = Datum (*)(double, const std::vector<Datum>&);

template <Percentile percentile>
constexpr auto one_percentile = [](double fraction, const ArrayValue& sorted) {
  const std::vector<Datum> values = without_nulls(sorted);
  checked_fraction(fraction);
  return values.empty() ? Datum() : percentile(fraction, values);
};

template <Percentile percentile>
constexpr auto several_percentiles =
    [](ArrayOf<float8> fractions, const ArrayValue& sorted) -> std::optional<ArrayValue> {
  const std::vector<Datum> values = without_nulls(sorted);
  if (values.empty()) return std::nullopt;
  for (Datum& item : fractions.items) {
    if (!item.is_null) item = percentile(checked_fraction(item.as<double>()), values);
  }
  fractions.element = sorted.element;
  return fractions;
};

constexpr auto most_frequent = [](const ArrayValue& sorted) {
  const std::vector<Datum> values = without_nulls(sorted);
  std::span<const Datum> longest;
  for (auto first = values.begin(); first != values.end();) {
    auto end = std::find_if(first, values.end(), [&](const Datum& value) { return !same_datum(value, *first); });
    if (end - first > std::ssize(longest)) longest = {first, end};
    first = end;
  }
  return longest.empty() ? Datum() : longest[0];
};

void add_ordered_set_aggregates(Functions& functions) {
  auto named = [](std::string name) { return name.append(function_name::within_group); };
  functions.total(named("mode"), most_frequent);
  functions.strict(named("percentile_disc"), one_percentile<discrete_percentile>);
  functions.strict(named("percentile_disc"), several_percentiles<discrete_percentile>);
  for (TypeId type : {float8, interval}) {
    const std::string name = named("percentile_cont");
    functions.add(
        {name, {float8, array_of(type)}, type, strict_function(name, one_percentile<continuous_percentile>).kernel});
    functions.add({name,
                   {array_of(float8), array_of(type)},
                   array_of(type),
                   strict_function(name, several_percentiles<continuous_percentile>).kernel});
  }
}

}  // namespace

void add_collecting_aggregates(Functions& functions) {
  add_aggregate<Concatenation<Text, std::string>>(functions, "string_agg");
  add_aggregate<Concatenation<Bytes, Owned<Bytes>>>(functions, "string_agg");
  add_aggregate<Collection>(functions, "array_agg", Raises::sometimes);
  add_ordered_set_aggregates(functions);
}

}  // namespace tufa
