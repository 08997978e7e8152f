#pragma once

#include "conventions/enumerable/joins.h"
#include "optimizer/rule.h"

namespace tufa {

/// Puts key filters into the left input of a join that has no keys yet, for those of its conditions that are expected
/// to drop rows at their source. Returns whether there are any.
bool add_key_filters(Match& match, PhysicalJoin& join);

/// The input, with a key filter for a condition whose first argument is of that input. Nothing if no source takes it.
std::optional<Rel> with_key_filter(Builder& b, Rel input, Expr condition, double share);
/// The condition as a key filter takes it, if it compares `input` with something else.
std::optional<Expr> as_key_condition(Builder& b, Expr condition, Rel input);

}  // namespace tufa
