#pragma once

#include <unordered_map>

#include "conventions/enumerable/execution.h"
#include "conventions/enumerable/key_table.h"

namespace tufa {

class SubqueryRunner;

/// Evaluates expressions on batches of one layout. A part that may be skipped, such as a branch of CASE, is evaluated
/// only for the rows that reach it, so it cannot raise for the others.
class Evaluator {
 public:
  /// The layout may also name parameters, which then vary from row to row.
  Evaluator(Execution& execution, ColumnList layout) : execution_(execution), layout_(std::move(layout)) {}

  /// Whether other threads may evaluate these meanwhile, each with a twin.
  static bool may_share(std::span<const Expr> exprs);
  Evaluator twin() const { return {execution_, layout_}; }

  const ColumnList& layout() const { return layout_; }
  Column evaluate(Expr expr, const Batch& batch) { return evaluate(expr, batch, Selection::range(0, batch.rows)); }
  /// A column for each expression, with a value for each of `rows`.
  Batch evaluate(std::span<const Expr> exprs, const Batch& batch, const Selection& rows);
  Selection rows_that_pass(const Conjuncts& where, const Batch& batch);

 private:
  Column evaluate(Expr expr, const Batch& batch, const Selection& rows);
  Column call(Expr expr, const Batch& batch, const Selection& rows);
  Column connective(Expr expr, const Batch& batch, const Selection& rows);
  Column case_when(Expr expr, const Batch& batch, const Selection& rows);
  Column coalesce(Expr expr, const Batch& batch, const Selection& rows);
  Column subquery(Expr expr, const Batch& batch, const Selection& rows);
  Column in_list(Expr expr, const Batch& batch, const Selection& rows);

  struct ListItems {
    KeyTable table;
    bool has_null = false;
  };
  const ListItems& items_of(Expr in_list);

  Execution& execution_;
  ColumnList layout_;
  std::unordered_map<Expr, ListItems> lists_;
  std::unordered_map<Expr, std::shared_ptr<void>> memos_;
  std::unordered_map<const Subquery*, std::shared_ptr<SubqueryRunner>> subqueries_;
};

}  // namespace tufa
