#pragma once

#include "sql/expression_binder.h"

namespace tufa {

/// Binds the clauses of one SELECT over its FROM clause, in the order that SQL evaluates them.
class SelectBinder {
 public:
  SelectBinder(const Binding& binding, const PgQuery__SelectStmt& select, FromClause from)
      : binding_(binding),
        b_(binding.b),
        select_(select),
        rel_(from.rel),
        scope_(std::move(from.scope)),
        order_(std::move(from.order)),
        calls_{.window_clause = {select.window_clause, select.n_window_clause}} {}

  Relation bind_select();
  /// For VALUES and UNION, which have only ORDER BY and LIMIT left to bind. All of the scope is the output.
  Relation bind_tail();

 private:
  ExpressionBinder binder_for(std::string_view clause, Allowed allowed = {true, true, true}) {
    return {binding_, scope_, clause, &calls_, allowed};
  }
  void bind_target(const PgQuery__ResTarget& target);
  /// The output that an item of ORDER BY or GROUP BY names or numbers, if it does.
  std::optional<size_t> find_output(const Node& item, std::string_view clause) const;
  /// The same, or else a target that is added for the item.
  size_t target_for(const Node& item, std::string_view clause);
  void bind_sort_items();
  Field bind_group_key(const Node& item);

  void apply_calls(std::optional<Expr> having);
  void apply_grouping(std::optional<Expr> having);
  /// Expands the pending sets that these columns stand for, and those that they are made from.
  void apply_sets(ColumnSet needed);
  void apply_order();
  void apply_distinct();
  void apply_distinct_on(const std::vector<size_t>& targets);
  Relation apply_limit();
  Expr bind_row_count(const Node* node, std::string_view clause);

  struct SortItem {
    size_t target;
    const PgQuery__SortBy* syntax;
  };

  const Binding& binding_;
  Builder& b_;
  const PgQuery__SelectStmt& select_;
  Rel rel_;
  Scope scope_;
  Ordering order_;
  PendingCalls calls_;
  std::vector<Field> targets_;  // The outputs, then what only ORDER BY and DISTINCT ON need.
  size_t output_count_ = 0;
  std::vector<SortItem> sort_items_;
  std::vector<size_t> output_keys_;  // The outputs that GROUP BY has named.
};

}  // namespace tufa
