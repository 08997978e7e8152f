#include "conventions/enumerable/evaluator.h"

#include "conventions/enumerable/subquery_runner.h"
#include "core/functions/registry.h"
#include "core/lists.h"
#include "core/polling.h"

namespace tufa {
namespace {

template <class Predicate>
Selection positions_where(size_t count, Predicate wanted) {
  std::vector<uint32_t> positions(count);
  size_t kept = 0;
  for (size_t i = 0; i < count; ++i) {
    positions[kept] = i;
    kept += wanted(i) ? 1 : 0;
  }
  if (kept == count) return Selection::range(0, count);
  positions.resize(kept);
  return Selection(std::move(positions));
}

/// A NULL holds false, so it needs no test of its own.
Selection positions_of_true(const Column& condition, bool wanted = true) {
  Reader<bool> values(condition);
  return positions_where(condition.size(), [&](size_t i) { return values[i] == wanted; });
}

enum Truth : uint8_t { no, yes, unknown };

Column truth_column(std::vector<uint32_t> truths) {
  static const VectorPtr all_three = [] {
    auto vector = std::make_shared<Vector>(TypeId::boolean);
    vector->append(false);
    vector->append(true);
    vector->append_null();
    return vector;
  }();
  return {all_three, Selection(std::move(truths))};
}

/// Puts a column together from pieces that each hold some of its rows.
class Patchwork {
 public:
  Patchwork(TypeId type, size_t rows) : values_(type, rows), indices_(rows) {}

  void add(const Column& piece, const Selection& positions) {
    size_t first = values_.size();
    for (size_t i = 0; i < positions.size(); ++i) indices_[positions[i]] = first + i;
    values_.append(*piece.vector, piece.selection.indices());
  }

  Column finish() && { return {std::make_shared<const Vector>(std::move(values_)), Selection(std::move(indices_))}; }

 private:
  Vector values_;
  std::vector<uint32_t> indices_;
};

}  // namespace

// Subqueries, parameters, the catalog's types and the session's functions all use state that has no lock.
bool Evaluator::may_share(std::span<const Expr> exprs) {
  auto is_builtin = [](Expr call) {
    return call.is_call_to(function_name::cast) || call.is_call_to(function_name::fit) ||
           std::ranges::count(Functions::builtin().overloads(call.function().name), &call.function(),
                              &Functions::Overload::function) > 0;
  };
  return std::ranges::all_of(exprs, [&](Expr expr) {
    return !expr.has_subquery() && expr.parameters().empty() && !expr.is_volatile() &&
           !is_catalog_type(expr.type().id) && (expr.kind() != ExprKind::call || is_builtin(expr)) &&
           may_share(expr.args());
  });
}

Batch Evaluator::evaluate(std::span<const Expr> exprs, const Batch& batch, const Selection& rows) {
  return {rows.size(), map_to_vector(exprs, [&](Expr expr) { return evaluate(expr, batch, rows); })};
}

Selection Evaluator::rows_that_pass(const Conjuncts& where, const Batch& batch) {
  Selection rows = Selection::range(0, batch.rows);
  for (Expr condition : where) rows = rows.select(positions_of_true(evaluate(condition, batch, rows)));
  return rows;
}

Column Evaluator::evaluate(Expr expr, const Batch& batch, const Selection& rows) {
  if (rows.empty()) return Column(Vector(expr.type().id));
  switch (expr.kind()) {
    case ExprKind::column: return batch.columns[position_of(*expr.as_column(), layout_)].select(rows);
    case ExprKind::constant: return expr.as_constant()->repeated(rows.size());
    case ExprKind::parameter:
      if (!contains(layout_, *expr.as_parameter()))
        return execution_.parameters.at(*expr.as_parameter()).repeated(rows.size());
      return batch.columns[position_of(*expr.as_parameter(), layout_)].select(rows);
    case ExprKind::subquery: return subquery(expr, batch, rows);
    case ExprKind::call: return call(expr, batch, rows);
    case ExprKind::conjunction:
    case ExprKind::disjunction: return connective(expr, batch, rows);
    case ExprKind::case_when: return case_when(expr, batch, rows);
    case ExprKind::coalesce: return coalesce(expr, batch, rows);
    case ExprKind::in_list: break;
  }
  return in_list(expr, batch, rows);
}

Column Evaluator::call(Expr expr, const Batch& batch, const Selection& rows) {
  Batch args = evaluate(expr.args(), batch, rows);
  execution_.cancellation.check();
  const PollingScope polling(execution_.cancellation);
  std::shared_ptr<void>* memo = !expr.args().empty() && expr[0].type().id == TypeId::geometry ? &memos_[expr] : nullptr;
  return expr.function().kernel({args.columns, rows.size(), expr.type(), execution_.environment, memo});
}

Column Evaluator::subquery(Expr expr, const Batch& batch, const Selection& rows) {
  std::shared_ptr<SubqueryRunner>& runner = subqueries_[expr.as_subquery()];
  if (runner == nullptr) runner = std::make_shared<SubqueryRunner>(execution_, *expr.as_subquery(), expr.type());
  return runner->run(evaluate(expr.args(), batch, rows));
}

Column Evaluator::connective(Expr expr, const Batch& batch, const Selection& rows) {
  const bool decisive = expr.kind() == ExprKind::disjunction;
  std::vector<uint32_t> truths(rows.size(), decisive ? no : yes);
  Selection open = Selection::range(0, rows.size());
  for (Expr part : expr.args()) {
    Column column = evaluate(part, batch, rows.select(open));
    Reader<bool> values(column);
    open = open.select(positions_where(open.size(), [&](size_t i) {
      bool is_null = column.is_null(i);
      bool decides = !is_null && values[i] == decisive;
      if (is_null || decides) truths[open[i]] = is_null ? unknown : static_cast<Truth>(decisive);
      return !decides;
    }));
  }
  return truth_column(std::move(truths));
}

Column Evaluator::case_when(Expr expr, const Batch& batch, const Selection& rows) {
  Patchwork result(expr.type().id, rows.size());
  Selection open = Selection::range(0, rows.size());
  std::span args(expr.args());
  for (; args.size() > 1; args = args.subspan(2)) {
    Column condition = evaluate(args[0], batch, rows.select(open));
    Selection taken = open.select(positions_of_true(condition));
    result.add(evaluate(args[1], batch, rows.select(taken)), taken);
    open = open.select(positions_of_true(condition, false));
  }
  result.add(evaluate(args[0], batch, rows.select(open)), open);
  return std::move(result).finish();
}

Column Evaluator::coalesce(Expr expr, const Batch& batch, const Selection& rows) {
  Patchwork result(expr.type().id, rows.size());
  Selection open = Selection::range(0, rows.size());
  for (Expr choice : expr.args()) {
    Column values = evaluate(choice, batch, rows.select(open));
    Selection known = positions_where(open.size(), [&](size_t i) { return !values.is_null(i); });
    result.add(values.select(known), open.select(known));
    open = open.select(positions_where(open.size(), [&](size_t i) { return values.is_null(i); }));
  }
  result.add(Column::nulls(expr.type().id, open.size()), open);
  return std::move(result).finish();
}

const Evaluator::ListItems& Evaluator::items_of(Expr in_list) {
  if (auto known = lists_.find(in_list); known != lists_.end()) return known->second;
  ListItems items{KeyTable(std::array{in_list[0].type().id})};
  for (Expr item : std::span(in_list.args()).subspan(1)) {
    Column value = evaluate(item, {.rows = 1});
    items.has_null |= value.is_null(0);
    items.table.insert({1, {value}});
  }
  return lists_.emplace(in_list, std::move(items)).first->second;
}

Column Evaluator::in_list(Expr expr, const Batch& batch, const Selection& rows) {
  const ListItems& items = items_of(expr);
  Column values = evaluate(expr[0], batch, rows);
  std::vector<uint32_t> truths = items.table.find({rows.size(), {values}});
  const Truth if_absent = items.has_null ? unknown : no;
  for (size_t i = 0; i < truths.size(); ++i) {
    truths[i] = values.is_null(i) ? unknown : truths[i] == KeyTable::absent ? if_absent : yes;
  }
  return truth_column(std::move(truths));
}

}  // namespace tufa
