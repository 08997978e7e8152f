#pragma once

#include <map>

#include "sql/binding.h"

namespace tufa {

/// The calls that a SELECT's clauses have made and that need operators of their own. Until those exist, each call
/// stands as the column that will hold its result.
struct PendingCalls {
  std::vector<AggregateCall> aggregates;
  std::map<ColumnId, std::vector<Expr>> groupings;  // Each GROUPING(...).
  std::map<ColumnId, int> plain_references;         // Where each column is first named outside an aggregate.
  std::vector<Expr> ended_sessions;                 // The key that each session_end is of.

  Nodes window_clause;
  std::vector<Window> windows;            // Their inputs mean nothing yet,
  std::vector<Assignment> window_inputs;  // and these are the columns that they read.

  std::vector<SetCall> sets;
  /// So that one which is written twice can be recognised as a key.
  std::vector<std::pair<const Node*, Expr>> subqueries;

  ColumnSet window_results() const;
  ColumnSet set_results() const;
};

/// The kinds of call that a clause may have.
struct Allowed {
  bool aggregates = false;
  bool windows = false;
  bool sets = false;
};

/// The direction of an item of ORDER BY, for its column.
SortKey sort_key(const PgQuery__SortBy& syntax, ColumnId column = {});

/// Binds the expressions of one clause.
class ExpressionBinder {
 public:
  /// `clause` is for errors, as in "WHERE".
  ExpressionBinder(const Binding& binding, const Scope& scope, std::string_view clause, PendingCalls* calls = nullptr,
                   Allowed allowed = {})
      : binding_(binding), b_(binding.b), scope_(scope), clause_(clause), calls_(calls), allowed_(allowed) {}

  Expr bind(const Node& node);
  Expr bind_condition(const Node& node) { return bind_as(node, TypeId::boolean, clause_); }
  /// Binds the argument of a `construct` that needs the type.
  Expr bind_as(const Node& node, TypeId type, std::string_view construct);
  /// A field for each item, or several for one that ends in a *.
  std::vector<Field> bind_list(Nodes items);
  /// For any function but an aggregate.
  Expr call(const std::string& name, std::vector<Expr> args);

 private:
  friend class Correlation;
  friend class WindowBinder;

  /// One side of a comparison: a value, or the items of a row constructor, which are compared one by one.
  struct Operand {
    std::vector<Expr> items;
    bool is_row = false;
  };

  ExpressionBinder within(std::string_view clause, Allowed allowed = {}) const {
    return {binding_, scope_, clause, calls_, allowed};
  }
  Expr dispatch(const Node& node);
  std::vector<Expr> bind_all(Nodes nodes);
  Expr literal(const PgQuery__AConst& constant);
  Expr parameter(int number);
  Expr cast(const PgQuery__TypeCast& cast);
  Expr collate(const PgQuery__CollateClause& clause);
  Expr connective(const PgQuery__BoolExpr& connective);
  Expr case_when(const PgQuery__CaseExpr& choice);
  Expr conditional(ExprKind kind, Type type, std::vector<Expr> args);
  Expr keyword_function(const PgQuery__SQLValueFunction& function);

  // In name_binder.cc.
  using Pick = std::function<std::optional<std::vector<Field>>(const Scope&)>;
  /// What `pick` finds in the innermost scope where it finds anything.
  std::optional<std::vector<Field>> look_outward(const Pick& pick, int location);
  Expr column(const PgQuery__ColumnRef& reference);
  std::optional<Expr> whole_row(std::span<const Identifier> name, int location);
  std::vector<Field> expand_star(const PgQuery__ColumnRef& reference);

  // In composite_binder.cc.
  Expr array(const PgQuery__AArrayExpr& array, std::optional<Type> target);
  Expr row(const PgQuery__RowExpr& row);
  Expr indirection(const Node& base, Nodes steps);
  Expr subscript(Expr value, Nodes subscripts);
  std::vector<Field> fields_of(Expr value);

  // In operator_binder.cc.
  Expr operation(const PgQuery__AExpr& operation);
  Operand operand(const Node& node);
  Expr value_of(const Operand& operand);
  Expr compare(std::string_view name, const Operand& left, const Operand& right);
  Expr apply_operator(std::string_view name, std::vector<Expr> args);
  Expr distinctness(const Operand& left, const Operand& right, bool distinct);
  Expr between(const Operand& value, Nodes bounds, bool symmetric);
  Expr in_list(Expr value, const std::vector<Expr>& items);
  Expr quantified(const std::string& name, Expr value, Expr array, bool for_all);
  Expr null_if(Expr value, Expr other);
  Expr null_test(const PgQuery__NullTest& test);
  Expr truth_test(const PgQuery__BooleanTest& test);

  // In subquery_binder.cc.
  Expr subquery(const Node& node);
  Expr bind_subquery(const PgQuery__SubLink& link);
  Expr compare_with_subquery(const std::string& name, const Operand& left, const PgQuery__SubLink& link);

  // In call_binder.cc.
  Expr function_call(const PgQuery__FuncCall& call);
  std::vector<Expr> arguments(const std::string& name, const PgQuery__FuncCall& call);
  /// With no column yet.
  AggregateCall aggregate_parts(const PgQuery__FuncCall& call, std::vector<Expr> args);
  Expr aggregate(std::string_view name, AggregateCall call);
  Expr ordered_set_aggregate(const std::string& name, const PgQuery__FuncCall& call);
  Expr hypothetical_rank(const std::string& name, const std::vector<Expr>& row, const AggregateCall& group);
  Expr grouping(std::vector<Expr> args);

  Binding binding_;
  Builder& b_;
  const Scope& scope_;
  std::string_view clause_;
  PendingCalls* calls_;
  Allowed allowed_;
};

/// The border of a subquery. What the subquery uses of the queries around it crosses here, as parameters.
class Correlation {
 public:
  explicit Correlation(ExpressionBinder& around, bool is_lateral = false) : around_(around), is_lateral_(is_lateral) {}

  ExpressionBinder& around() const { return around_; }
  const Correlation* enclosing() const { return around_.binding_.outer; }
  bool is_lateral() const { return is_lateral_; }
  bool is_crossed() const { return !crossings_.empty(); }

  /// An outer value, as it is known inside.
  Expr capture(Expr value);
  /// The other way, for an expression that reads no inner column.
  Expr release(Expr inner) const { return around_.b_.substitute(inner, crossings_); }
  /// The subquery as an expression of the query around it.
  Expr close(Subquery::Kind kind, Rel rel, std::optional<Expr> value = std::nullopt) const;

 private:
  ExpressionBinder& around_;
  bool is_lateral_;
  std::vector<Assignment> crossings_;
};

/// Casts the values to their common type, and returns it.
Type unify(Builder& b, std::span<Expr> values, std::string_view construct);
/// Takes a literal of unknown type for text.
Expr typed(Builder& b, Expr value);
/// Takes an int2vector or an oidvector for an array.
Expr vector_as_array(Builder& b, Expr value);
/// Throws SQLSTATE 0A000 if PostgreSQL has a function or an operator of that name, and Tufa has none.
void check_implemented(const Functions& functions, std::string_view name);

}  // namespace tufa
