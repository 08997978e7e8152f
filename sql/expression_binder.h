#pragma once

#include <map>

#include "sql/binding.h"

namespace tufa {

/// What the clauses that are evaluated after grouping have asked for.
struct AggregateUses {
  std::vector<AggregateCall> calls;
  /// Each GROUPING(...), which stands as a column until the sets are known.
  std::map<ColumnId, std::vector<Expr>> groupings;
  std::map<ColumnId, int> plain_references;  // Where each column is first named outside an aggregate.
};

/// Binds the expressions of one clause.
class ExpressionBinder {
 public:
  /// `clause` is for errors, as in "WHERE". Aggregates are allowed only where there is a place to collect them: each
  /// call stands as the column that will hold its result.
  ExpressionBinder(Binding& binding, const Scope& scope, std::string_view clause, AggregateUses* aggregates = nullptr)
      : binding_(binding), b_(binding.b), scope_(scope), clause_(clause), aggregates_(aggregates) {}

  Expr bind(const Node& node);
  Expr bind_condition(const Node& node) { return bind_as(node, TypeId::boolean, clause_); }
  /// Binds the argument of a `construct` that needs the type.
  Expr bind_as(const Node& node, TypeId type, std::string_view construct);

 private:
  Expr dispatch(const Node& node);
  std::vector<Expr> bind_all(Nodes nodes);
  Expr literal(const PgQuery__AConst& constant);
  Expr parameter(int number);
  Expr column(const PgQuery__ColumnRef& reference);
  Expr cast(const PgQuery__TypeCast& cast);
  Expr operation(const PgQuery__AExpr& operation);
  Expr apply_operator(std::string_view name, std::vector<Expr> args);
  Expr distinctness(Expr left, Expr right, bool distinct);
  Expr between(Expr value, Nodes bounds, bool symmetric);
  Expr in_list(Expr value, Nodes items);
  Expr null_if(Expr value, Expr other);
  Expr connective(const PgQuery__BoolExpr& connective);
  Expr null_test(const PgQuery__NullTest& test);
  Expr truth_test(const PgQuery__BooleanTest& test);
  Expr case_when(const PgQuery__CaseExpr& choice);
  Expr current_time(const PgQuery__SQLValueFunction& function);
  Expr grouping(const PgQuery__GroupingFunc& call);
  Expr function_call(const PgQuery__FuncCall& call);
  Expr aggregate_call(const std::string& name, const PgQuery__FuncCall& call);

  Binding& binding_;
  Builder& b_;
  const Scope& scope_;
  std::string_view clause_;
  AggregateUses* aggregates_;
};

/// Casts the values to their common type, and returns it.
Type unify(Builder& b, std::span<Expr> values, std::string_view construct);
/// Takes a literal of unknown type for text.
Expr typed(Builder& b, Expr value);

}  // namespace tufa
