#include "optimizer/rules/rules.h"

namespace tufa {
namespace {

// Columns are computed only for the rows that are kept, and one that a source cannot compute no longer keeps the limit
// out of that source. Those that the order needs stay below.
std::optional<Rel> limit_before_project(Builder& b, const Limit& limit, const Project& project) {
  std::vector<Assignment> below;
  std::vector<Assignment> above;
  ColumnSet sort_keys = columns_of(limit.order);
  for (const Assignment& assignment : project.computed) {
    (sort_keys.contains(assignment.column) ? below : above).push_back(assignment);
  }
  if (above.empty()) return std::nullopt;
  return b.project(b.limit(b.project(project.input, below), limit.order, limit.offset, limit.count), above);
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

Rel limit_into_union(Builder& b, const Limit& limit, const Union& all) {
  Union limited = all;
  for (size_t i = 0; i < all.inputs.size(); ++i) {
    Ordering order = limit.order;
    for (SortKey& key : order) key.column = all.source_of(key.column, i);
    limited.inputs[i] = b.limit(all.inputs[i], order, 0, rows_needed(limit));
  }
  return b.limit(b.make(limited), limit.order, limit.offset, limit.count);
}

// Each left row gives at least one row, which is not so of an inner join.
std::optional<Rel> limit_into_left_join(Builder& b, const Limit& limit, const Join& join) {
  if (join.kind != JoinKind::left || !join.left.columns().contains(columns_of(limit.order))) return std::nullopt;
  Rel left = b.limit(join.left, limit.order, 0, rows_needed(limit));
  return b.limit(b.join(left, join.right, join.kind, join.on), limit.order, limit.offset, limit.count);
}

}  // namespace

Rules limit_rules() { return {rule("limit_before_project", limit_before_project), rule("merge_limits", merge_limits)}; }

Rules limit_copying_rules() {
  return {rule("limit_into_union", limit_into_union), rule("limit_into_left_join", limit_into_left_join)};
}

}  // namespace tufa
