#pragma once

#include "optimizer/algebra/expr_builder.h"
#include "optimizer/streams/operators.h"

namespace tufa {

/// The floor of an expression that never falls as one rising column rises. Nothing for any other.
std::optional<Expr> floor_of(ExprBuilder& b, Expr expr, std::span<const Rising> rising);
/// The same for the values of a set-returning function.
std::optional<Expr> floor_of(ExprBuilder& b, const SetCall& call, std::span<const Rising> rising);

/// Those that still hold where rows have been kept back until one of `until` was below its floor.
std::vector<Rising> after_waiting(ExprBuilder& b, std::vector<Rising> rising, std::span<const Rising> until);

}  // namespace tufa
