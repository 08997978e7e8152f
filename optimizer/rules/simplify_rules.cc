#include "optimizer/rules/rules.h"
#include "optimizer/rules/simplify.h"

namespace tufa {
namespace {

Rel simplify_filter(Builder& b, const Filter& filter) { return b.filter(filter.input, simplify(b, filter.where)); }

Rel simplify_join(Builder& b, const Join& join) {
  return b.join(join.left, join.right, join.kind, simplify(b, join.on));
}

Rel simplify_project(Builder& b, const Project& project) {
  Project simplified = project;
  for (Assignment& assignment : simplified.computed) assignment.value = simplify(b, assignment.value);
  return b.make(simplified);
}

template <class Grouping>
Rel simplify_calls(Builder& b, const Grouping& group) {
  Grouping simplified = group;
  for (AggregateCall& call : simplified.calls) {
    for (Expr& arg : call.args) arg = simplify(b, arg);
    call.filter = simplify(b, call.filter);
  }
  return b.make(simplified);
}

// One that has no keys and no calls gives one empty row, whatever its input.
Rel simplify_aggregate(Builder& b, const Aggregate& group) {
  if (group.columns().empty()) return b.make(Values{.rows = {{}}});
  return simplify_calls(b, group);
}

Rel simplify_values(Builder& b, const Values& values) {
  Values simplified = values;
  for (std::vector<Expr>& row : simplified.rows) {
    for (Expr& value : row) value = simplify(b, value);
  }
  return b.make(simplified);
}

}  // namespace

Rules simplify_rules() {
  return {
      rule("simplify_filter", simplify_filter),   rule("simplify_join", simplify_join),
      rule("simplify_project", simplify_project), rule("simplify_aggregate", simplify_aggregate),
      rule("simplify_values", simplify_values),   rule("simplify_grouping_sets", simplify_calls<GroupingSets>),
  };
}

}  // namespace tufa
