#pragma once

#include "optimizer/algebra/builder.h"

namespace tufa {

/// A projection that divides, over the aggregate with a sum and a count in place of each average of exact numbers.
/// Nothing if it has none.
std::optional<Rel> with_averages_split(Builder& b, const Aggregate& group);

}  // namespace tufa
