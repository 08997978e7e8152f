#pragma once

#include "optimizer/algebra/expr_builder.h"

namespace tufa {

/// An expression with the same value, in which constants are folded and stand on the right of comparisons.
/// A constant part that fails is left as it is, since it may never be evaluated.
Expr simplify(ExprBuilder& b, Expr expr);

/// The same for conditions, where NULL is as good as false. One that is never true becomes the only one, FALSE.
Conjuncts simplify(ExprBuilder& b, const Conjuncts& where);

/// The same comparison, with its sides swapped.
Expr mirrored(ExprBuilder& b, Expr comparison);

/// The value of an expression that reads no columns, parameters or subqueries. Throws if it fails.
Value evaluate(ExprBuilder& b, Expr expr);

}  // namespace tufa
