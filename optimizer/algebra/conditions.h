#pragma once

#include "optimizer/algebra/expr.h"
#include "optimizer/algebra/rel.h"

// What can be told about conditions by looking at them.

namespace tufa {

/// Whether simplifying has found them never to be true.
inline bool is_false(const Conjuncts& where) { return where.size() == 1 && where[0].is_boolean(false); }

/// = or IS NOT DISTINCT FROM.
inline bool is_equality(Expr condition) {
  return condition.is_call_to("=") || condition.is_call_to(function_name::is_not_distinct);
}

/// && of geometries, not of arrays.
inline bool is_box_test(Expr condition) {
  return condition.is_call_to(function_name::boxes_meet) && condition[0].type().id == TypeId::geometry;
}

/// Whether a comparison or an IN list against constants holds for the value, which is not NULL.
bool admits(Expr test, const Value& value);
/// Whether they ask something impossible of one column, such as `a > 5 AND a < 3`.
bool contradicts_itself(std::span<const Expr> conditions);

/// The columns in which a NULL makes the value NULL.
ColumnSet nulled_by(Expr expr);
/// The columns in which a NULL keeps the condition from being true.
ColumnSet rejects_nulls_in(Expr condition);

/// The columns of `side` that a join's conditions equate with values from elsewhere.
ColumnSet matched_columns(const Conjuncts& on, Rel side);

/// Whether all rows with equal keys agree on the value. They need not on random(), nor on key::text, which tells 1.0
/// from 1.00.
bool is_determined_by(Expr expr, const ColumnSet& keys);

}  // namespace tufa
