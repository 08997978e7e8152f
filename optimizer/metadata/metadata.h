#pragma once

#include <unordered_map>

#include "optimizer/algebra/expr.h"
#include "optimizer/algebra/rel.h"

namespace tufa {

/// Estimates about logical expressions, and about the memo's subsets.
class Metadata {
 public:
  explicit Metadata(const Columns& columns) : columns_(columns) {}

  /// At least one, so that a wrong guess of none does not make all plans above look free.
  double rows(Rel rel);
  /// The share of rows that pass, where the conditions read the columns of `inputs`.
  double selectivity(const Conjuncts& where, std::span<const Rel> inputs);
  double row_bytes(const ColumnSet& columns) const;

 private:
  double estimate_rows(Rel rel);
  double selectivity(Expr condition, std::span<const Rel> inputs);
  double equality_selectivity(Expr a, Expr b, std::span<const Rel> inputs);
  std::optional<double> distinct_values(Expr expr) const;
  double group_count(const ColumnSet& keys, Rel input);
  /// The rows at the place where the column is made, before any filter.
  double rows_at_origin(ColumnId column, Rel rel);

  const Columns& columns_;
  std::unordered_map<Rel, double> rows_;
};

}  // namespace tufa
