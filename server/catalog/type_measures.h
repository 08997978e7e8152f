#pragma once

#include <optional>

#include "core/type.h"

namespace tufa {

/// What information_schema says of a type. Each is nothing where it does not apply.
struct TypeMeasures {
  explicit TypeMeasures(Type type);

  std::optional<int32_t> characters;
  std::optional<int32_t> bytes;
  std::optional<int32_t> precision;
  std::optional<int32_t> radix;
  std::optional<int32_t> scale;
  std::optional<int32_t> second_decimals;
};

}  // namespace tufa
