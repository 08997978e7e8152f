#pragma once

#include "optimizer/algebra/expr.h"
#include "optimizer/algebra/rel.h"

namespace tufa {

/// What the rows of a relation depend on, besides the tables.
struct Dependencies {
  static Dependencies of(Rel rel);

  ColumnSet parameters;
  ColumnSet shared_rows;  // The names of those that it reads and does not make.
  bool is_volatile = false;
  bool can_raise = false;
};

/// A query inside an expression. All that it needs of the queries around it comes in through its parameters, so the
/// expression can be moved and rewritten like a call to a function.
struct Subquery {
  enum class Kind : uint8_t {
    scalar,  // `value` in its only row, or NULL if it has none.
    exists,
    any,   // The OR of `value` over its rows.
    rows,  // For a lateral join, which takes them all.
  };

  /// Those of the relation's columns that it uses.
  ColumnSet outputs() const { return value ? value->columns() : kind == Kind::rows ? rel.columns() : ColumnSet(); }

  Kind kind;
  Rel rel;
  std::optional<Expr> value;
  ColumnList parameters;

  // Filled in by the builder.
  ColumnId name{};
  Dependencies inside;
};

/// The subqueries in the operator's own expressions, each after those among its arguments.
std::vector<Expr> subqueries_in(const Operator& op);
std::vector<Expr> subqueries_in(Expr expr);

}  // namespace tufa
