#pragma once

#include "core/cancellation.h"
#include "optimizer/rule.h"

namespace tufa {

/// The rule-list planner. From the leaves up, it replaces each operator with the first result of the first rule that
/// changes it, until none does. It looks at no costs, so it is for rewrites that always pay.
Rel rewrite(Builder& b, Rel root, const Rules& rules, const Cancellation& cancellation = {});

/// Stops each operator, logical or physical, from making columns that are not needed for `wanted`.
Rel prune_columns(Builder& b, Rel rel, const ColumnSet& wanted);

}  // namespace tufa
