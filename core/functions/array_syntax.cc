#include "core/error.h"
#include "core/functions/strict.h"
#include "core/lists.h"

// ARRAY[...], subscripts and slices.

namespace tufa {
namespace {

using enum TypeId;
using Dimension = ArrayValue::Dimension;

constexpr auto item_at = [](const ArrayValue& array, const Rest<int4>& subscripts) {
  if (subscripts.size() != array.dimensions.size()) return Datum();
  int64_t position = 0;
  for (size_t i = 0; const Dimension& dimension : array.dimensions) {
    const Datum& subscript = subscripts[i++];
    if (subscript.is_null || subscript.as<int32_t>() < dimension.lower || subscript.as<int32_t>() > dimension.upper())
      return Datum();
    position = position * dimension.length + subscript.as<int32_t>() - dimension.lower;
  }
  return array.items[position];
};

constexpr auto slice = [](const ArrayValue& array, const Rest<int4>& bounds) -> std::optional<ArrayValue> {
  if (std::ranges::any_of(bounds, &Datum::is_null)) return std::nullopt;
  ArrayValue part{array.element};
  if (bounds.size() > 2 * array.dimensions.size()) return part;
  std::vector<int64_t> positions{0};
  for (size_t i = 0; const Dimension& dimension : array.dimensions) {
    const int64_t first = i < bounds.size() ? std::max(bounds[i].as<int32_t>(), dimension.lower) : dimension.lower;
    const int64_t last =
        i < bounds.size() ? std::min<int64_t>(bounds[i + 1].as<int32_t>(), dimension.upper()) : dimension.upper();
    i += 2;
    std::vector<int64_t> deeper;
    for (int64_t outer : positions) {
      for (int64_t at = first; at <= last; ++at) deeper.push_back(outer * dimension.length + at - dimension.lower);
    }
    positions = std::move(deeper);
    part.dimensions.push_back({static_cast<int32_t>(last - first + 1)});
  }
  part.items = map_to_vector(positions, [&](int64_t position) { return array.items[position]; });
  return part;
};

}  // namespace

void add_array_syntax(Functions& functions) {
  functions.total(function_name::array,
                  [](const Rest<anyelement>& items) { return ArrayValue::of(items[0].type, items); });
  functions.strict(function_name::stacked_array, [](const Rest<anyarray>& slices) {
    return ArrayValue::stack(element_of(slices[0].type), map_to_vector(slices, [](const Datum& each) {
                               return each.is_null ? ArrayValue() : ArrayValue::unpack(each.bytes);
                             }));
  });
  functions.total(function_name::subscript, item_at);
  functions.total(function_name::slice, slice);
}

}  // namespace tufa
