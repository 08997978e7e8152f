#include "server/catalog/type_measures.h"

#include <algorithm>
#include <tuple>

#include "core/types/datetime.h"

namespace tufa {

TypeMeasures::TypeMeasures(Type type) {
  using enum TypeId;
  constexpr int32_t most_decimals = 6;
  if ((text_types | bpchar).contains(type.id)) {
    if (type.has_modifier()) characters = type.length();
    bytes = characters ? 4 * *characters : 1 << 30;
  } else if (type.id == numeric) {
    radix = 10;
    if (type.has_modifier()) std::tie(precision, scale) = std::pair(type.precision(), type.scale());
  } else if (integer_types.contains(type.id)) {
    std::tie(precision, radix, scale) = std::tuple(8 * info(type.id).size, 2, 0);
  } else if (float_types.contains(type.id)) {
    std::tie(precision, radix) = std::pair(type.id == float4 ? 24 : 53, 2);
  } else if (type.id == interval) {
    second_decimals = std::min(IntervalQualifier::from_modifier(type.modifier).precision, most_decimals);
  } else if (info(type.id).category == TypeCategory::datetime) {
    second_decimals = type.id == date ? 0 : type.has_modifier() ? type.modifier : most_decimals;
  }
}

}  // namespace tufa
