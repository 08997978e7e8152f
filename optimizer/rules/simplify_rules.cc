#include "optimizer/rules/rules.h"
#include "optimizer/rules/simplify.h"

namespace tufa {
namespace {

Rel simplify_filter(Builder& b, const Filter& filter) { return b.filter(filter.input, simplify(b, filter.where)); }

Rel simplify_join(Builder& b, const Join& join) {
  return b.join(join.left, join.right, join.kind, simplify(b, join.on));
}

template <class Op>
Rel simplify_each(Builder& b, const Op& op) {
  return b.with_exprs(b.make(op), [&](Expr expr) { return simplify(b, expr); });
}

template <class Grouping>
Rel simplify_calls(Builder& b, const Grouping& group) {
  Grouping simplified = group;
  for (AggregateCall& call : simplified.calls) {
    call.filter = simplify(b, call.filter);
  }
  return simplify_each(b, simplified);
}

// One that has no keys and no calls gives one empty row, whatever its input.
Rel simplify_aggregate(Builder& b, const Aggregate& group) {
  if (group.columns().empty()) return b.one_row();
  return simplify_calls(b, group);
}

}  // namespace

Rules simplify_rules() {
  return {
      rule("simplify_filter", simplify_filter),
      rule("simplify_join", simplify_join),
      rule("simplify_project", simplify_each<Project>),
      rule("simplify_aggregate", simplify_aggregate),
      rule("simplify_values", simplify_each<Values>),
      rule("simplify_expand", simplify_each<Expand>),
      rule("simplify_grouping_sets", simplify_calls<GroupingSets>),
  };
}

}  // namespace tufa
