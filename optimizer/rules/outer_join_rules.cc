#include "optimizer/algebra/conditions.h"
#include "optimizer/rules/rules.h"

// An outer join need not pad rows with NULLs if a condition above will drop those rows.

namespace tufa {
namespace {

Rel without_padding(Builder& b, Rel rel, const ColumnSet& rejected) {
  if (!rel.columns().intersects(rejected)) return rel;
  if (const auto* filter = rel.as<Filter>())
    return b.filter(without_padding(b, filter->input, rejected), filter->where);
  if (!rel.is<Join>()) return rel;

  Join join = *rel.as<Join>();
  if (join.keeps_right() && !join.left.columns().intersects(rejected)) std::swap(join.left, join.right);
  if (join.keeps_right()) join.kind = JoinKind::left;
  if (join.kind == JoinKind::left && join.right.columns().intersects(rejected)) join.kind = JoinKind::inner;
  join.left = without_padding(b, join.left, rejected);
  join.right = without_padding(b, join.right, rejected);
  return b.make(join);
}

Rel outer_to_inner_by_filter(Builder& b, const Filter& filter) {
  return b.filter(without_padding(b, filter.input, rejects_nulls_in(b.conjunction(filter.where))), filter.where);
}

// A side whose rows are all kept loses none to the ON clause.
Rel outer_to_inner_by_join(Builder& b, const Join& join) {
  ColumnSet rejected = rejects_nulls_in(b.conjunction(join.on));
  return b.join(join.keeps_left() ? join.left : without_padding(b, join.left, rejected),
                join.keeps_right() ? join.right : without_padding(b, join.right, rejected), join.kind, join.on);
}

}  // namespace

Rules outer_join_rules() {
  return {rule("outer_to_inner_by_filter", outer_to_inner_by_filter),
          rule("outer_to_inner_by_join", outer_to_inner_by_join)};
}

}  // namespace tufa
