#pragma once

#include "optimizer/algebra/rel.h"
#include "optimizer/convention.h"

namespace tufa {

/// What was expected of an operator when it was chosen, and of its inputs.
struct Estimate {
  double rows = 0;
  Cost cost = 0;  // With its inputs.
  size_t parallelism = 1;
  std::vector<Estimate> inputs;
  std::optional<Rel> logical;  // What the operator carries out.
};

struct SubqueryPlan {
  const Subquery* subquery;
  Rel rel;
  Estimate estimate;
};

struct Plan {
  Rel rel;
  Estimate estimate;
  /// For the subqueries that are left in its expressions, and in theirs.
  std::vector<SubqueryPlan> subqueries;
};

}  // namespace tufa
