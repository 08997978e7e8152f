#pragma once

#include <set>

#include "sql/expression_binder.h"

namespace tufa {

/// A GROUP BY clause, with ROLLUP and CUBE spelt out.
struct GroupBy {
  using Set = std::set<size_t>;  // Positions in `keys`.

  std::vector<Field> keys;
  std::vector<Set> sets;
};

GroupBy bind_group_by(const PgQuery__SelectStmt& select, const std::function<Field(const Node&)>& bind_key);

/// Groups a relation, and rewrites the expressions that are evaluated afterwards.
class Grouping {
 public:
  Grouping(Builder& b, Rel input, GroupBy group_by, const Scope& scope, const PendingCalls& uses);

  /// The expression in terms of keys and aggregates. Throws if it reads any other column.
  Expr regroup(Expr value);
  /// After all calls to `regroup`, which may add keys.
  Rel finish();

 private:
  size_t add_key(Expr written, ColumnId input);
  std::optional<Expr> replacement_for(Expr part);
  Expr grouping_bits(std::span<const Expr> args);

  Builder& b_;
  Rel input_;
  std::vector<GroupBy::Set> sets_;
  const PendingCalls& uses_;
  ColumnSet results_;
  ColumnSet settled_;  // The columns of tables whose primary key is in every set.
  ColumnId set_number_;
  // For each key:
  std::vector<Expr> written_;
  ColumnList inputs_;
  ColumnList outputs_;
};

}  // namespace tufa
