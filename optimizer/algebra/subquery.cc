#include "optimizer/algebra/subquery.h"

#include "core/lists.h"
#include "optimizer/algebra/operators.h"

namespace tufa {
namespace {

void add_subqueries(Expr expr, std::vector<Expr>& found) {
  if (!expr.has_subquery() || contains(found, expr)) return;
  for (Expr arg : expr.args()) add_subqueries(arg, found);
  if (expr.as_subquery() != nullptr) found.push_back(expr);
}

void add_dependencies(Rel rel, Dependencies& all) {
  for (Rel input : rel.inputs()) add_dependencies(logical(input), all);
  for (Expr expr : rel.op().exprs()) {
    all.parameters |= expr.parameters();
    all.is_volatile |= expr.is_volatile();
    all.can_raise |= expr.can_raise();
  }
  all.can_raise |= rel.op().calls_can_raise();
  for (Expr inner : subqueries_in(rel.op())) all.shared_rows |= inner.as_subquery()->inside.shared_rows;
  if (const auto* read = rel.as<SharedScan>()) all.shared_rows.add(read->shared);
  if (const auto* with = rel.as<With>()) all.shared_rows = all.shared_rows - ColumnSet::of(with->shared);
  if (const auto* recursion = rel.as<Recursion>()) all.shared_rows = all.shared_rows - ColumnSet::of(recursion->shared);
}

}  // namespace

Dependencies Dependencies::of(Rel rel) {
  Dependencies all;
  add_dependencies(rel, all);
  return all;
}

std::vector<Expr> subqueries_in(Expr expr) {
  std::vector<Expr> found;
  add_subqueries(expr, found);
  return found;
}

std::vector<Expr> subqueries_in(const Operator& op) {
  std::vector<Expr> found;
  for (Expr expr : op.exprs()) add_subqueries(expr, found);
  return found;
}

}  // namespace tufa
