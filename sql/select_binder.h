#pragma once

#include "sql/expression_binder.h"

namespace tufa {

/// Binds the clauses of one SELECT over its FROM clause, in the order that SQL evaluates them.
class SelectBinder {
 public:
  SelectBinder(Binding& binding, const PgQuery__SelectStmt& select, FromClause from)
      : binding_(binding),
        b_(binding.b),
        select_(select),
        rel_(from.rel),
        scope_(std::move(from.scope)),
        order_(std::move(from.order)) {}

  Relation bind_select();
  /// For VALUES and UNION, which have only ORDER BY and LIMIT left to bind. All of the scope is the output.
  Relation bind_tail();

 private:
  void bind_target(const PgQuery__ResTarget& target);
  /// The output that an item of ORDER BY or GROUP BY names or numbers, if it does.
  std::optional<size_t> find_output(const Node& item, std::string_view clause) const;
  void bind_sort_items();
  Field bind_group_key(const Node& item);
  void apply_grouping(std::optional<Expr> having);
  void apply_distinct();
  Relation apply_order_and_limit();
  std::optional<int64_t> bind_row_count(const Node* node, std::string_view clause, SqlState if_negative);

  struct SortItem {
    size_t target;
    const PgQuery__SortBy* syntax;
  };

  Binding& binding_;
  Builder& b_;
  const PgQuery__SelectStmt& select_;
  Rel rel_;
  Scope scope_;
  Ordering order_;
  AggregateUses aggregates_;
  std::vector<Field> targets_;  // The outputs, then what only ORDER BY needs.
  size_t output_count_ = 0;
  std::vector<SortItem> sort_items_;
};

}  // namespace tufa
