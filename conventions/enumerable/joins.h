#pragma once

#include "optimizer/algebra/operators.h"

namespace tufa {

/// Holds all of its right input in a table by key, and streams its left input past it.
struct HashJoin {
  static constexpr std::string_view name = "HashJoin";
  Rel left;
  Rel right;
  bool keeps_left;
  bool keeps_right;
  std::vector<Expr> left_keys;
  std::vector<Expr> right_keys;
  Conjuncts residual;  // Tested on the pairs whose keys are equal.

  ColumnSet columns() const { return left.columns() | right.columns(); }
  ColumnSet reads() const { return columns_of(left_keys) | columns_of(right_keys) | columns_of(residual); }
  std::string describe(const Columns& names) const;
  bool operator==(const HashJoin&) const = default;
};

/// The same with no keys, so that every pair is tested.
struct NestedLoopJoin : HashJoin {
  static constexpr std::string_view name = "NestedLoopJoin";
};

}  // namespace tufa
