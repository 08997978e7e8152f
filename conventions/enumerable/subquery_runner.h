#pragma once

#include "conventions/enumerable/evaluator.h"
#include "conventions/enumerable/spool.h"
#include "optimizer/algebra/subquery.h"

namespace tufa {

/// Evaluates a subquery that was not made a join. It runs the subquery's plan for each row, or once for all if that
/// uses no parameter.
class SubqueryRunner {
 public:
  SubqueryRunner(Execution& execution, const Subquery& subquery, Type type);

  /// A value for each row of the arguments.
  Column run(const Batch& args);

 private:
  Column run_scalar(Stream& rows);
  /// Stops at the first row for which the test is true, or NULL if `null_will_do`.
  Column run_any(Stream& rows, bool null_will_do = false);
  Column run_once(Stream& rows);

  void keep_only_extremes();

  /// For `x IN (...)` with no parameter inside.
  void find_keys();
  void hash_rows();
  Column look_up(const Batch& args);

  Execution& execution_;
  const Subquery& subquery_;
  Type type_;
  Evaluator on_rows_;
  Evaluator on_args_;
  std::optional<Column> answer_;  // If that is the same for all rows.
  std::shared_ptr<Spool> all_rows_;
  bool wants_extremes_ = false;

  std::vector<Expr> arg_keys_;
  std::vector<Expr> row_keys_;
  std::optional<KeyTable> keys_;
  std::shared_ptr<Spool> rows_with_nulls_;
  Reservation memory_;
};

}  // namespace tufa
