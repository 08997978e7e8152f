#pragma once

#include "optimizer/algebra/expr_builder.h"
#include "optimizer/algebra/operators.h"

namespace tufa {

/// A relation as a client sees it: with columns in places, and rows in an order.
struct Query {
  Rel rel;
  ColumnList outputs;
  std::vector<std::string> names;
  Ordering order;
  bool is_stream = false;  // See optimizer/streams/.
};

/// Makes and owns the algebra of one query. It leaves out an operator that would do nothing.
class Builder : public ExprBuilder {
 public:
  using ExprBuilder::ExprBuilder;

  template <class Op>
  Rel make(Op op, Traits traits = {}) {
    return intern(std::make_unique<OperatorOf<Op>>(std::move(op)), std::move(traits));
  }
  /// The operator in the given traits, over inputs that must have `input_traits`.
  template <class Op>
  Rel implement(Op op, Traits traits, const Traits& input_traits) {
    auto erased = std::make_unique<OperatorOf<Op>>(std::move(op));
    for (Rel* input : erased->input_slots()) *input = require(*input, input_traits);
    return intern(std::move(erased), std::move(traits));
  }

  /// With a new column for each of the table's, named after `alias`.
  Rel scan(TablePtr table, std::string_view alias);
  /// The one column of `rel` that has the name, with or without its table's alias. Throws otherwise.
  ColumnId find_column(Rel rel, std::string_view name) const;
  Expr field(Rel rel, std::string_view name) { return column(find_column(rel, name)); }
  /// With a new column for its result, named after the function.
  AggregateCall aggregate_call(std::string_view function, std::vector<Expr> args);

  Rel filter(Rel input, Conjuncts where);
  /// The input's columns, and the computed ones too.
  Rel project(Rel input, std::vector<Assignment> computed);
  Rel join(Rel left, Rel right, JoinKind kind, Conjuncts on) { return make(Join{left, right, kind, std::move(on)}); }
  Rel aggregate(Rel input, ColumnSet keys, std::vector<AggregateCall> calls);
  Rel limit(Rel input, Ordering order, int64_t offset, std::optional<int64_t> count);
  /// One row, with no columns.
  Rel one_row() { return make(Values{.rows = {{}}}); }
  /// Adds to `rel` a column with a ranking function's result, such as row_number's, and returns that.
  Expr rank(Rel& rel, std::string_view function, Ordering partition, Ordering order);
  /// The column that the value is, or else one that a projection over `rel` now computes.
  ColumnId as_column(Rel& rel, Expr value, std::string name);
  ColumnId new_column_like(ColumnId column) { return new_column({columns()[column].name, columns()[column].type}); }

  /// The same rows as `rel`, in whichever way of getting those traits is cheapest. Only the memo resolves this.
  Rel require(Rel rel, Traits traits);
  Rel with_inputs(Rel rel, std::span<const Rel> inputs);
  Rel with_traits(Rel rel, Traits traits) { return intern(rel.op().clone(), std::move(traits)); }
  Rel narrowed(Rel rel, const ColumnSet& wanted);
  /// With each of the operator's own expressions changed.
  Rel with_exprs(Rel rel, const std::function<Expr(Expr)>& change);
  /// With each subquery in those expressions changed.
  Rel with_subqueries(Rel rel, const std::function<Subquery(Subquery)>& change);

  /// Roughly.
  size_t heap_bytes_with_operators() const {
    constexpr size_t operator_bytes = 600;
    return heap_bytes() + nodes_.size() * operator_bytes;
  }

 private:
  Rel intern(std::unique_ptr<Operator> op, Traits traits);
  static void derive_home(Rel::Node& node);

  std::deque<Rel::Node> nodes_;
  std::unordered_multimap<uint64_t, Rel> nodes_by_hash_;
};

}  // namespace tufa
