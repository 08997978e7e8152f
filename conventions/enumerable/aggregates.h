#pragma once

#include "optimizer/algebra/operators.h"

namespace tufa {

struct HashAggregate : Aggregate {
  static constexpr std::string_view name = "HashAggregate";
};

/// Over input in which equal keys are neighbours, so that a group is done when the next begins.
struct StreamAggregate : Aggregate {
  static constexpr std::string_view name = "StreamAggregate";
};

}  // namespace tufa
