#include "optimizer/metadata/metadata.h"
#include "optimizer/rules/rules.h"

namespace tufa {
namespace {

// Columns are computed only for the rows that are kept, and one that a source cannot compute no longer keeps the limit
// out of that source. Those that the order needs stay below.
std::optional<Rel> limit_before_project(Builder& b, const Limit& limit, const Project& project) {
  std::vector<Assignment> below;
  std::vector<Assignment> above;
  Ordering order = limit.order;
  for (const Assignment& each : project.computed) {
    if (each.value.as_constant() != nullptr)
      std::erase_if(order, [&](const SortKey& key) { return key.column == each.column; });
  }
  const ColumnSet sort_keys = columns_of(order);
  for (const Assignment& assignment : project.computed) {
    (sort_keys.contains(assignment.column) ? below : above).push_back(assignment);
  }
  if (above.empty()) return std::nullopt;
  return b.project(b.limit(b.project(project.input, below), order, limit.offset, limit.count), above);
}

/// How many of an input's first rows a limit may need.
std::optional<int64_t> rows_needed(const Limit& limit) {
  int64_t sum = 0;
  return limit.count && !__builtin_add_overflow(limit.offset, *limit.count, &sum) ? std::optional(sum) : std::nullopt;
}

std::optional<Rel> merge_limits(Builder& b, const Limit& top, const Limit& below) {
  int64_t offset = 0;
  if (top.order != below.order || __builtin_add_overflow(top.offset, below.offset, &offset)) return std::nullopt;
  std::optional<int64_t> count = top.count;
  if (below.count) count = std::clamp<int64_t>(*below.count - top.offset, 0, top.count.value_or(*below.count));
  return b.limit(below.input, top.order, offset, count);
}

Rel with_limited_inputs(Builder& b, const Limit& limit, Union all, bool is_distinct) {
  for (size_t i = 0; i < all.inputs.size(); ++i) {
    Ordering order = limit.order;
    for (SortKey& key : order) key.column = all.source_of(key.column, i);
    if (is_distinct) all.inputs[i] = b.aggregate(all.inputs[i], ColumnSet(all.sources[i]), {});
    all.inputs[i] = b.limit(all.inputs[i], order, 0, rows_needed(limit));
  }
  return b.make(all);
}

Rel limit_into_union(Builder& b, const Limit& limit, const Union& all) {
  return b.limit(with_limited_inputs(b, limit, all, false), limit.order, limit.offset, limit.count);
}

// Each input must count only its distinct rows.
std::optional<Rel> limit_into_distinct_union(Builder& b, const Limit& limit, const Aggregate& group) {
  const auto* all = group.input.as<Union>();
  if (all == nullptr || !group.calls.empty() || group.keys.empty() || group.keys != all->columns() ||
      !rows_needed(limit))
    return std::nullopt;
  return b.limit(b.aggregate(with_limited_inputs(b, limit, *all, true), group.keys, {}), limit.order, limit.offset,
                 limit.count);
}

// Each left row gives at least one row, which is not so of an inner join. Right columns may break only the ties that
// one left row has with itself.
std::optional<Rel> limit_into_left_join(Match& match, const Limit& limit, const Join& join) {
  const Ordering order(limit.order.begin(), std::ranges::find_if(limit.order, [&](const SortKey& key) {
                         return !join.left.columns().contains(key.column);
                       }));
  if (join.kind != JoinKind::left || (order != limit.order && !match.metadata.is_unique(join.left, columns_of(order))))
    return std::nullopt;
  Builder& b = match.b;
  Rel left = b.limit(join.left, order, 0, rows_needed(limit));
  return b.limit(b.join(left, join.right, join.kind, join.on), limit.order, limit.offset, limit.count);
}

}  // namespace

Rules limit_rules() { return {rule("limit_before_project", limit_before_project), rule("merge_limits", merge_limits)}; }

Rules limit_copying_rules() {
  return {rule("limit_into_union", limit_into_union), rule("limit_into_distinct_union", limit_into_distinct_union),
          rule("limit_into_left_join", limit_into_left_join)};
}

}  // namespace tufa
