#include "optimizer/algebra/conditions.h"
#include "optimizer/algebra/subquery.h"
#include "optimizer/metadata/metadata.h"
#include "optimizer/rules/rules.h"

namespace tufa {
namespace {

std::optional<Rel> remove_idle_project(Builder& /*b*/, const Project& project) {
  return project.computed.empty() ? std::optional(project.input) : std::nullopt;
}

std::optional<Rel> remove_idle_window(Builder& /*b*/, const Window& window) {
  return window.calls.empty() ? std::optional(window.input) : std::nullopt;
}

/// Nothing if the shared rows are not read at all.
std::optional<ColumnSet> columns_read(Rel rel, ColumnId shared) {
  if (const auto* scan = rel.as<SharedScan>(); scan != nullptr && scan->shared == shared)
    return ColumnSet(scan->sources);
  std::vector<Rel> parts = rel.inputs();
  for (Expr inner : subqueries_in(rel.op())) parts.push_back(inner.as_subquery()->rel);
  std::optional<ColumnSet> all;
  for (Rel part : parts) {
    if (std::optional<ColumnSet> more = columns_read(part, shared)) all = all.value_or(ColumnSet()) | *more;
  }
  return all;
}

Rel narrow_with(Builder& b, const With& with) {
  std::optional<ColumnSet> kept = columns_read(with.right, with.shared);
  return kept ? b.make(With{with.left, with.right, with.shared, *kept}) : with.right;
}

// With no keys, an aggregate makes a row even from empty input.
std::optional<Rel> remove_distinct(Match& match, const Aggregate& group) {
  bool is_idle = group.calls.empty() && !group.keys.empty() && match.metadata.is_unique(group.input, group.keys);
  return is_idle ? std::optional(group.input) : std::nullopt;
}

// A left join keeps every left row, and repeats one only if it has two matches.
std::optional<Rel> remove_left_join(Match& match, const Join& join) {
  bool is_idle = join.kind == JoinKind::left && !match.wanted->intersects(join.right.columns()) &&
                 match.metadata.is_unique(join.right, matched_columns(join.on, join.right));
  return is_idle ? std::optional(join.left) : std::nullopt;
}

// A column that no match can have as NULL is NULL exactly in the rows that have none.
std::optional<Rel> left_join_to_anti(Match& match, const Filter& filter, const Join& join) {
  if (join.kind != JoinKind::left) return std::nullopt;
  ColumnSet never_null = rejects_nulls_in(match.b.conjunction(join.on)) & join.right.columns();
  auto [tests, rest] = filter.where.split([&](Expr test) {
    return test.is_call_to(function_name::is_null) && test[0].as_column() && never_null.contains(test.columns());
  });
  if (tests.empty() || (*match.wanted | columns_of(rest)).intersects(join.right.columns())) return std::nullopt;
  return match.b.filter(match.b.join(join.left, join.right, JoinKind::anti, join.on), rest);
}

// Under DISTINCT, it does not matter how many matches a row has.
std::optional<Rel> distinct_join_to_semi(Builder& b, const Aggregate& group, const Join& join) {
  if (!group.calls.empty() || join.kind != JoinKind::inner) return std::nullopt;
  for (auto [kept, other] : {std::pair(join.left, join.right), std::pair(join.right, join.left)}) {
    if (kept.columns().contains(group.keys))
      return b.aggregate(b.join(kept, other, JoinKind::semi, join.on), group.keys, {});
  }
  return std::nullopt;
}

// Which of the rows that tie are kept is free, so a shorter order that means the same will do.
Rel shorten_limit_order(Match& match, const Limit& limit) {
  return match.b.limit(limit.input, match.metadata.reduce(limit.input, limit.order), limit.offset, limit.count);
}

}  // namespace

Rules redundancy_rules() {
  return {
      rule("remove_idle_project", remove_idle_project),     rule("remove_distinct", remove_distinct),
      rule("remove_left_join", remove_left_join),           rule("left_join_to_anti", left_join_to_anti),
      rule("distinct_join_to_semi", distinct_join_to_semi), rule("shorten_limit_order", shorten_limit_order),
      rule("remove_idle_window", remove_idle_window),       rule("narrow_with", narrow_with),
  };
}

}  // namespace tufa
