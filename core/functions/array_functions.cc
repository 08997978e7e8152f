#include <numeric>
#include "core/error.h"
#include "core/functions/checked.h"
#include "core/functions/strict.h"
#include "core/lists.h"
#include "core/types/composite_text.h"

namespace tufa {
namespace {

using enum TypeId;
using Dimension = ArrayValue::Dimension;
using A = const ArrayValue&;
using MaybeArray = std::optional<ArrayValue>;
using MaybeInt = std::optional<int32_t>;

template <class Measure>
MaybeInt measure(A array, int32_t dimension, Measure size) {
  if (dimension < 1 || dimension > std::ssize(array.dimensions)) return std::nullopt;
  return static_cast<int32_t>(std::invoke(size, array.dimensions[dimension - 1]));
}

void add_shapes(Functions& functions) {
  functions.total("cardinality", [](A array) { return static_cast<int32_t>(array.items.size()); });
  functions.total("array_ndims", [](A array) {
    return array.items.empty() ? MaybeInt() : static_cast<int32_t>(array.dimensions.size());
  });
  functions.total("array_dims",
                  [](A array) { return array.items.empty() ? std::nullopt : std::optional(bounds_of(array)); });
  functions.total("array_length", [](A array, int32_t i) { return measure(array, i, &Dimension::length); });
  functions.total("array_lower", [](A array, int32_t i) { return measure(array, i, &Dimension::lower); });
  functions.total("array_upper", [](A array, int32_t i) { return measure(array, i, &Dimension::upper); });
}

int32_t lower_bound(A array) { return array.items.empty() ? 1 : array.dimensions[0].lower; }

ArrayValue with_item(MaybeArray array, const Datum& item, bool at_end) {
  if (!array) return ArrayValue::of(item.type, {item});
  if (array->dimensions.size() > 1)
    throw SqlError(sqlstate::data_exception, "argument must be empty or one-dimensional array");
  const int32_t lower = lower_bound(*array);
  array->items.insert(at_end ? array->items.end() : array->items.begin(), item);
  return ArrayValue::of(item.type, std::move(array->items), lower);
}

// One may have a dimension less than the other, and then becomes a slice of it.
constexpr auto concatenate = [](MaybeArray a, MaybeArray b) -> MaybeArray {
  if (!a || (b && a->items.empty())) return b;
  if (!b || b->items.empty()) return a;
  if (a->dimensions.size() + 1 == b->dimensions.size())
    a->dimensions.insert(a->dimensions.begin(), {1, b->dimensions[0].lower});
  if (b->dimensions.size() + 1 == a->dimensions.size()) b->dimensions.insert(b->dimensions.begin(), {1});
  if (!std::ranges::equal(std::span(a->dimensions).subspan(1), std::span(b->dimensions).subspan(1))) {
    throw SqlError(sqlstate::array_subscript_error, "cannot concatenate incompatible arrays");
  }
  a->dimensions[0].length += b->dimensions[0].length;
  append_all(a->items, b->items);
  return a;
};

ArrayValue filled(const Datum& value, const std::optional<IntArray>& lengths, const std::optional<IntArray>& lowers) {
  if (!lengths || !lowers)
    throw SqlError(sqlstate::null_value_not_allowed, "dimension array or low bound array cannot be null");
  if (lengths->dimensions.size() > 1 || lowers->dimensions.size() > 1 ||
      lowers->items.size() != lengths->items.size()) {
    throw SqlError(sqlstate::array_subscript_error, "wrong number of array subscripts");
  }
  ArrayValue array{value.type};
  double count = lengths->items.empty() ? 0 : 1;
  for (size_t i = 0; i < lengths->items.size(); ++i) {
    if (lengths->items[i].is_null || lowers->items[i].is_null)
      throw SqlError(sqlstate::null_value_not_allowed, "dimension values cannot be null");
    array.dimensions.push_back({lengths->items[i].as<int32_t>(), lowers->items[i].as<int32_t>()});
    count *= static_cast<uint32_t>(array.dimensions.back().length);
  }
  check_value_size(count * static_cast<double>(sizeof value + value.bytes.size()));
  array.items.assign(static_cast<size_t>(count), value);
  return array;
}

void check_flat(A array, std::string_view action) {
  if (array.dimensions.size() > 1) throw not_supported(fmt::format("{} multidimensional arrays", action));
}

void add_editors(Functions& functions) {
  constexpr auto append = [](MaybeArray array, const Datum& item) { return with_item(std::move(array), item, true); };
  constexpr auto prepend = [](const Datum& item, MaybeArray array) { return with_item(std::move(array), item, false); };
  functions.strict("array_append", append);
  functions.strict("array_prepend", prepend);
  functions.strict("array_cat", concatenate);
  functions.strict("||", append);
  functions.strict("||", prepend);
  functions.strict("||", concatenate);
  functions.strict("array_remove", [](ArrayValue array, const Datum& unwanted) {
    check_flat(array, "removing elements from");
    const int32_t lower = lower_bound(array);
    std::erase_if(array.items, [&](const Datum& item) { return same_datum(item, unwanted); });
    return ArrayValue::of(array.element, std::move(array.items), lower);
  });
  functions.total("array_replace", [](ArrayValue array, const Datum& from, const Datum& to) {
    std::ranges::replace_if(
        array.items, [&](const Datum& item) { return same_datum(item, from); }, to);
    return array;
  });
  functions.strict("trim_array", [](ArrayValue array, int32_t count) {
    const int32_t length = array.items.empty() ? 0 : array.dimensions[0].length;
    if (count < 0 || count > length)
      throw SqlError(sqlstate::array_subscript_error, "number of elements to trim must be between 0 and {}", length);
    if (length == 0) return array;
    array.items.resize(array.items.size() / length * (length - count));
    array.dimensions[0].length -= count;
    for (Dimension& dimension : array.dimensions) dimension.lower = 1;
    return array;
  });
  using Bounds = const std::optional<IntArray>&;
  functions.strict("array_fill",
                   [](const Datum& value, Bounds lengths, Bounds lowers) { return filled(value, lengths, lowers); });
  functions.strict("array_fill", [](const Datum& value, Bounds lengths) {
    return filled(value, lengths, IntArray{ArrayValue::of(int4, {lengths ? lengths->items.size() : 0, Datum::of(1)})});
  });
}

std::vector<Datum> positions_of(A array, const Datum& wanted, int64_t start = INT32_MIN) {
  check_flat(array, "searching for elements in");
  std::vector<Datum> found;
  for (int32_t position = lower_bound(array); const Datum& item : array.items) {
    if (position >= start && same_datum(item, wanted)) found.push_back(Datum::of(position));
    ++position;
  }
  return found;
}

auto is_in(A array) {
  return [&](const Datum& wanted) {
    return !wanted.is_null &&
           std::ranges::any_of(array.items, [&](const Datum& item) { return same_datum(item, wanted); });
  };
}

void add_searches(Functions& functions) {
  functions.total("@>", [](A whole, A part) { return std::ranges::all_of(part.items, is_in(whole)); });
  functions.total("<@", [](A part, A whole) { return std::ranges::all_of(part.items, is_in(whole)); });
  functions.total("&&", [](A a, A b) { return std::ranges::any_of(a.items, is_in(b)); });
  functions.strict("array_positions", [](A array, const Datum& wanted) {
    return IntArray{ArrayValue::of(int4, positions_of(array, wanted))};
  });
  functions
      .strict("array_position",
              [](A array, const Datum& wanted, MaybeInt start) {
                if (!start) throw SqlError(sqlstate::null_value_not_allowed, "initial position must not be null");
                const std::vector<Datum> found = positions_of(array, wanted, *start);
                return found.empty() ? MaybeInt() : found[0].as<int32_t>();
              })
      .with_defaults({{"start", std::to_string(INT32_MIN)}});
  functions.strict("width_bucket", [](const Datum& value, A thresholds) -> MaybeInt {
    if (value.is_null) return std::nullopt;
    if (thresholds.dimensions.size() > 1)
      throw SqlError(sqlstate::array_subscript_error, "thresholds must be one-dimensional array");
    if (std::ranges::any_of(thresholds.items, &Datum::is_null))
      throw SqlError(sqlstate::null_value_not_allowed, "thresholds array must not contain NULLs");
    return std::ranges::upper_bound(thresholds.items, value,
                                    [](const Datum& a, const Datum& b) { return compare_datums(a, b) < 0; }) -
           thresholds.items.begin();
  });
}

}  // namespace

void add_array_functions(Functions& functions) {
  add_shapes(functions);
  add_editors(functions);
  add_searches(functions);
  functions
      .total("array_to_string",
             [](Call call, A array, Text separator, std::optional<Text> for_null) {
               std::vector<std::string> parts;
               for (const Datum& item : array.items) {
                 if (!item.is_null || for_null)
                   parts.push_back(item.is_null ? std::string(*for_null) : item.to_string(call.environment));
               }
               return join(parts, separator);
             })
      .with_defaults({{"null_string"}});
  functions.total("unnest", [](ArrayValue array) { return Set<Datum>(std::move(array.items)); });
  functions
      .total("generate_subscripts",
             [](A array, int32_t dimension, bool reverse) {
               std::vector<int32_t> subscripts(measure(array, dimension, &Dimension::length).value_or(0));
               std::iota(subscripts.begin(), subscripts.end(),
                         measure(array, dimension, &Dimension::lower).value_or(0));
               if (reverse) std::ranges::reverse(subscripts);
               return Set<int32_t>(std::move(subscripts));
             })
      .with_defaults({{"reverse", "false"}});
}

}  // namespace tufa
