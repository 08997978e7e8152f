#include "core/lists.h"
#include "optimizer/algebra/conditions.h"
#include "optimizer/rules/rules.h"

// Filters sink toward the scans. A condition that can raise must never meet a row that it would not have seen.
// FALSE does not sink: it rises, by the rules for empty inputs.

namespace tufa {
namespace {

Conjuncts substitute(Builder& b, const Conjuncts& where, std::span<const Assignment> assignments) {
  Conjuncts result;
  for (Expr condition : where) {
    result.add(b.replace(condition, [&](Expr part) {
      auto found = std::ranges::find(assignments, part.as_column(), &Assignment::column);
      return found == assignments.end() ? std::nullopt : std::optional(found->value);
    }));
  }
  return result;
}

/// The conditions that may be tested on `input` alone, even for rows that a join would have dropped.
std::pair<Conjuncts, Conjuncts> split_for_side(const Conjuncts& where, Rel input) {
  return where.split(
      [&](Expr condition) { return input.columns().contains(condition.columns()) && !condition.can_raise(); });
}

Rel merge_filters(Builder& b, const Filter& top, const Filter& below) {
  return b.filter(below.input, below.where.followed_by(top.where));
}

// A volatile column must be computed once, so a condition on it stays above. So does one that would grow too large.
std::optional<Rel> filter_before_project(Builder& b, const Filter& top, const Project& project) {
  if (is_false(top.where)) return std::nullopt;
  constexpr size_t max_growth = 200;
  auto [ahead, rest] = top.where.split([&](Expr condition) {
    Expr inlined = b.conjunction(substitute(b, condition, project.computed));
    return !inlined.is_volatile() && inlined.size() <= condition.size() + max_growth;
  });
  if (ahead.empty()) return std::nullopt;
  Rel input = b.filter(project.input, substitute(b, ahead, project.computed));
  return b.filter(b.project(input, project.computed), rest);
}

// Above an outer join, a condition also judges the rows padded with NULLs. Only one on the side that is never padded
// can move.
std::optional<Rel> filter_into_join(Builder& b, const Filter& top, const Join& join) {
  if (join.keeps_right() || is_false(top.where)) return std::nullopt;
  auto [ahead, rest] = top.where.split([&](Expr condition) {
    if (!join.gives_pairs()) return !condition.can_raise();
    return join.kind == JoinKind::inner || join.left.columns().contains(condition.columns());
  });
  if (ahead.empty()) return std::nullopt;
  return b.filter(join.kind == JoinKind::inner ? b.join(join.left, join.right, join.kind, join.on.followed_by(ahead))
                                               : b.join(b.filter(join.left, ahead), join.right, join.kind, join.on),
                  rest);
}

// A side whose rows are all kept cannot lose any to the ON clause.
Rel filter_before_join(Builder& b, const Join& join) {
  if (is_false(join.on) && !join.keeps_left()) return b.filter(b.join(join.left, join.right, join.kind, {}), join.on);
  Join result = join;
  auto filter_side = [&](Rel& side) {
    auto [ahead, rest] = split_for_side(result.on, side);
    side = b.filter(side, ahead);
    result.on = rest;
  };
  if (!join.keeps_left()) filter_side(result.left);
  if (!join.keeps_right()) filter_side(result.right);
  return b.make(result);
}

//   Filter(on_keys AND rest)         Filter(rest)
//     Aggregate(keys)          =>      Aggregate(keys)
//       input                            Filter(on_keys)
//                                          input
// With no keys, an aggregate makes a row even from empty input, so HAVING false must stay above.
std::optional<Rel> filter_before_grouping(Builder& b, const Filter& top, const Aggregate& group) {
  if (group.keys.empty() || is_false(top.where)) return std::nullopt;
  auto [on_keys, rest] = top.where.split([&](Expr condition) { return is_determined_by(condition, group.keys); });
  if (on_keys.empty()) return std::nullopt;
  return b.filter(b.aggregate(b.filter(group.input, on_keys), group.keys, group.calls), rest);
}

std::optional<Rel> filter_before_union(Builder& b, const Filter& top, const Union& all) {
  if (is_false(top.where)) return std::nullopt;
  Union filtered = all;
  for (size_t i = 0; i < all.inputs.size(); ++i) {
    auto renames = map_to_vector(all.outputs, [&](ColumnId output) {
      return Assignment{output, b.column(all.source_of(output, i))};
    });
    filtered.inputs[i] = b.filter(all.inputs[i], substitute(b, top.where, renames));
  }
  return b.make(filtered);
}

}  // namespace

Rules filter_rules() {
  return {
      rule("merge_filters", merge_filters),
      rule("filter_before_project", filter_before_project),
      rule("filter_into_join", filter_into_join),
      rule("filter_before_join", filter_before_join),
      rule("filter_before_grouping", filter_before_grouping),
      rule("filter_before_union", filter_before_union),
  };
}

}  // namespace tufa
