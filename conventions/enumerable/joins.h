#pragma once

#include "optimizer/algebra/operators.h"

namespace tufa {

/// Which rows of one input a join gives on their own: padded with NULLs if it gives pairs too.
enum class Alone : uint8_t { none, unmatched, matched };

/// What all join methods share. The left input streams, and the right one is held.
struct PhysicalJoin {
  Rel left;
  Rel right;
  bool gives_pairs;
  Alone left_alone;
  Alone right_alone;
  std::vector<Expr> left_keys;
  std::vector<Expr> right_keys;
  std::vector<size_t> null_matching_keys;  // The positions of those for which NULL equals NULL.
  Conjuncts residual;                      // Tested on the pairs whose keys are equal.
  std::vector<Expr> shipped;               // The conditions for which the left input has key filters.

  ColumnSet columns() const;
  ColumnSet reads() const { return columns_of(left_keys) | columns_of(right_keys) | columns_of(residual); }
  void add_slots(ExprSlots& slots) {
    for (std::vector<Expr>* exprs : {&left_keys, &right_keys, static_cast<std::vector<Expr>*>(&residual)})
      slots.add(*exprs);
  }
  std::string describe(const Columns& names, const char* key_operator = " = ") const;
  bool operator==(const PhysicalJoin&) const = default;
};

inline bool reads_only(Expr expr, Rel input) {
  return !expr.columns().empty() && input.columns().contains(expr.columns());
}

/// Holds all of its right input, in a table by key.
struct HashJoin : PhysicalJoin {
  static constexpr std::string_view name = "HashJoin";
};

/// The same with no keys, so that every pair is tested.
struct NestedLoopJoin : PhysicalJoin {
  static constexpr std::string_view name = "NestedLoopJoin";
};

/// Has one key, a geometry, and pairs the rows in which its boxes meet.
struct RTreeJoin : PhysicalJoin {
  static constexpr std::string_view name = "RTreeJoin";
  std::string describe(const Columns& names) const { return PhysicalJoin::describe(names, " && "); }
};

/// Over inputs that are both in the order of the keys. It holds only the right rows that match one left batch.
struct MergeJoin : PhysicalJoin {
  static constexpr std::string_view name = "MergeJoin";
  Ordering key_order;  // By the left keys' columns.
  bool operator==(const MergeJoin&) const = default;
};

}  // namespace tufa
