#pragma once

#include "optimizer/algebra/builder.h"

namespace tufa {

/// Some calls, as two steps and the arithmetic that follows.
struct AggregateSteps {
  std::vector<AggregateCall> first;
  ColumnSet first_keys;  // Besides those of the second.
  std::vector<AggregateCall> second;
  std::vector<Assignment> results;
};

/// Nothing unless that gives exactly the same results.
std::optional<AggregateSteps> in_steps(Builder& b, const std::vector<AggregateCall>& calls);

/// A projection that divides, over the aggregate with a sum and a count in place of each average of exact numbers.
/// Nothing if it has none.
std::optional<Rel> with_averages_split(Builder& b, const Aggregate& group);

}  // namespace tufa
