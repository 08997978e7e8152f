#pragma once

#include <map>

#include "optimizer/algebra/expr_builder.h"

namespace tufa {

/// What follows for rows that have passed some conditions. A no only means that no proof was found.
class Facts {
 public:
  Facts(ExprBuilder& b, const Conjuncts& known, const ColumnSet& never_null = {});

  /// The same value for those rows, in one spelling: one column stands for all that are identical to it, and operands
  /// that may be swapped are in a fixed order.
  Expr canonical(Expr expr) const;
  bool implies(Expr condition) const { return follows(canonical(condition), known_); }
  bool implies(const Conjuncts& conditions) const;
  /// Whether all the rows would fall into one group by it.
  bool fixes(Expr value) const;
  bool is_never_null(Expr value) const;

 private:
  ColumnId leader(ColumnId column) const;
  Expr respelt(Expr expr) const;
  bool follows(Expr wanted, const Conjuncts& known) const;
  bool narrows(Expr known, Expr wanted) const;

  ExprBuilder& b_;
  std::map<ColumnId, ColumnId> leaders_;
  Conjuncts known_;
  ColumnSet never_null_;
};

}  // namespace tufa
