#include "core/datum.h"
#include "core/lists.h"
#include "optimizer/rules/simplify.h"
#include "sql/expression_binder.h"

namespace tufa {
namespace {

using Kind = Subquery::Kind;

Expr collect(Builder& b, const Correlation& border, const Relation& inner) {
  AggregateCall call = b.aggregate_call("array_agg", {inner.outputs[0].value});
  call.order = inner.order;
  call.sort_values = map_to_vector(inner.order, [&](const SortKey& key) { return b.column(key.column); });
  const Expr items = border.close(Kind::scalar, b.aggregate(inner.rel, {}, {call}), b.column(call.column));
  const Expr none = b.constant(Value::of(ArrayValue{element_of(items.type().id)}.pack(), items.type()));
  return b.special_form(ExprKind::coalesce, items.type(), {items, none});
}

}  // namespace

Expr Correlation::capture(Expr value) {
  Builder& b = around_.b_;
  if (value.as_constant() != nullptr || value.is_call_to(function_name::placeholder)) return value;
  auto known = std::ranges::find(crossings_, value, &Assignment::value);
  if (known != crossings_.end() && !value.is_volatile()) return b.parameter(known->column);
  const std::optional<ColumnId> named = value.as_column() ? value.as_column() : value.as_parameter();
  crossings_.push_back({b.new_column({named ? b.columns()[*named].name : "value", value.type()}), value});
  return b.parameter(crossings_.back().column);
}

// Some that were captured may be unused: those in an aggregate that has turned out to be the outer query's.
Expr Correlation::close(Kind kind, Rel rel, std::optional<Expr> value) const {
  const ColumnSet used = Dependencies::of(rel).parameters | (value ? value->parameters() : ColumnSet());
  Subquery query{kind, rel, value};
  std::vector<Expr> args;
  for (const auto& [parameter, argument] : crossings_) {
    if (!used.contains(parameter)) continue;
    query.parameters.push_back(parameter);
    args.push_back(argument);
  }
  return around_.b_.subquery(std::move(query), std::move(args));
}

Expr ExpressionBinder::subquery(const Node& node) {
  if (calls_ == nullptr) return bind_subquery(*node.sub_link);
  for (const auto& [syntax, earlier] : calls_->subqueries) {
    if (!same_syntax(*syntax, node)) continue;
    binding_.state.subquery_names[node.sub_link] = binding_.state.subquery_names[syntax->sub_link];
    return earlier;
  }
  const Expr bound = bind_subquery(*node.sub_link);
  if (!bound.is_volatile()) calls_->subqueries.emplace_back(&node, bound);
  return bound;
}

Expr ExpressionBinder::bind_subquery(const PgQuery__SubLink& link) {
  if (link.testexpr != nullptr) {
    return compare_with_subquery(link.n_oper_name == 0 ? "=" : builtin_name({link.oper_name, link.n_oper_name}),
                                 operand(*link.testexpr), link);
  }
  Correlation border(*this);
  Relation inner = bind_query(binding_.inside(border), *link.subselect->select_stmt);
  if (link.sub_link_type == PG_QUERY__SUB_LINK_TYPE__EXISTS_SUBLINK) return border.close(Kind::exists, inner.rel);
  if (inner.outputs.size() != 1) throw SqlError(sqlstate::syntax_error, "subquery must return only one column");
  compute(b_, inner.rel, inner.outputs);
  binding_.state.subquery_names[&link] = inner.outputs[0].name;
  if (link.sub_link_type == PG_QUERY__SUB_LINK_TYPE__ARRAY_SUBLINK) return collect(b_, border, inner);
  return border.close(Kind::scalar, inner.rel, inner.outputs[0].value);
}

Expr ExpressionBinder::compare_with_subquery(const std::string& name, const Operand& left,
                                             const PgQuery__SubLink& link) {
  Correlation border(*this);
  Relation inner = bind_query(binding_.inside(border), *link.subselect->select_stmt);
  if (inner.outputs.size() != left.items.size()) {
    throw SqlError(sqlstate::syntax_error, "subquery has too {} columns",
                   inner.outputs.size() < left.items.size() ? "few" : "many");
  }
  compute(b_, inner.rel, inner.outputs);
  const Expr test = compare(name, {map_to_vector(left.items, [&](Expr item) { return border.capture(item); }), true},
                            {map_to_vector(inner.outputs, &Field::value), true});
  if (test.type().id != TypeId::boolean)
    throw SqlError(sqlstate::datatype_mismatch, "row comparison operator must yield type boolean");
  if (link.sub_link_type == PG_QUERY__SUB_LINK_TYPE__ANY_SUBLINK) return border.close(Kind::any, inner.rel, test);
  if (link.sub_link_type == PG_QUERY__SUB_LINK_TYPE__ALL_SUBLINK)
    return b_.negation(border.close(Kind::any, inner.rel, simplify(b_, b_.negation(test))));
  const Expr result = b_.column(b_.as_column(inner.rel, test, "comparison"));
  return border.close(Kind::scalar, inner.rel, result);
}

}  // namespace tufa
