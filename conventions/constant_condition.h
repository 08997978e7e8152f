#pragma once

#include "optimizer/algebra/expr.h"

namespace tufa {

/// A comparison of a column with constants, none of which is NULL.
struct ConstantCondition {
  /// IN counts as =, and a boolean column as a comparison with TRUE. The column may be widened to the constants' type.
  static std::optional<ConstantCondition> of(Expr condition);

  bool is_lower_bound() const { return comparison[0] == '>'; }
  bool is_upper_bound() const { return comparison[0] == '<' && comparison != "<>"; }
  /// Which way its constant may move to the next value that the column can hold, and leave the answer as it is.
  bool rounds_up() const { return comparison == ">=" || comparison == "<"; }

  ColumnId column;
  std::string_view comparison;  // =, <>, <, <=, > or >=.
  std::vector<Value> values;    // One, but for =, which may have more.
};

/// For an integer or a numeric. Nothing unless it is a whole number in the range.
std::optional<int64_t> whole_number_in(const Value& value, int64_t least, int64_t most);
/// For a timestamptz: the milliseconds since 1970. Nothing for an infinity.
std::optional<int64_t> unix_millis_of(const Value& value, bool rounds_up);

}  // namespace tufa
