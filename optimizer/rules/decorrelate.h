#pragma once

#include "optimizer/algebra/builder.h"

namespace tufa {

/// Joins `outer` with a relation that has parameters, giving each outer row the rows that its own `arguments` would.
/// Those are the parameters' values, in terms of the outer columns, and must be cheap and safe to repeat. `on` may
/// use the parameters too.
///
/// Nothing if the relation has an operator that cannot be computed for all the arguments at once.
std::optional<Rel> decorrelate(Builder& b, Rel outer, Rel inner, JoinKind kind, const Conjuncts& on,
                               std::span<const Assignment> arguments);

}  // namespace tufa
