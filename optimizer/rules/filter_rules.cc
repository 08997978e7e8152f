#include "core/lists.h"
#include "optimizer/algebra/conditions.h"
#include "optimizer/rules/rules.h"

// Filters sink toward the scans. A condition that can raise must never meet a row that it would not have seen.
// FALSE does not sink: it rises, by the rules for empty inputs.

namespace tufa {
namespace {

Conjuncts substitute(Builder& b, const Conjuncts& where, std::span<const Assignment> assignments) {
  Conjuncts result;
  for (Expr condition : where) result.add(b.substitute(condition, assignments));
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

// A volatile column must be computed once, so a condition on it stays above. So does one that would grow too large,
// or run a subquery a second time.
std::optional<Rel> filter_before_project(Builder& b, const Filter& top, const Project& project) {
  if (is_false(top.where)) return std::nullopt;
  constexpr size_t max_growth = 200;
  auto [ahead, rest] = top.where.split([&](Expr condition) {
    Expr inlined = b.conjunction(substitute(b, condition, project.computed));
    const bool copies_a_subquery = inlined.has_subquery() && inlined != condition;
    return !inlined.is_volatile() && !copies_a_subquery && inlined.size() <= condition.size() + max_growth;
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

/// Moves the conditions that are `wanted` to the operator's last input.
template <class Wanted>
std::optional<Rel> filter_before(Builder& b, const Filter& top, Rel below, Wanted wanted) {
  auto [ahead, rest] = top.where.split(wanted);
  if (ahead.empty() || is_false(top.where)) return std::nullopt;
  std::vector<Rel> inputs = below.inputs();
  inputs.back() = b.filter(inputs.back(), ahead);
  return b.filter(b.with_inputs(below, inputs), rest);
}

// Only whole partitions can go, or the rows that stay would see fewer others.
std::optional<Rel> filter_before_window(Builder& b, const Filter& top, const Window& window) {
  return filter_before(b, top, b.make(window),
                       [&](Expr condition) { return is_determined_by(condition, columns_of(window.partition)); });
}

// A row may expand to none, and then a condition that can raise would not have seen it.
template <class Op>
std::optional<Rel> filter_before_expansion(Builder& b, const Filter& top, const Op& op) {
  return filter_before(b, top, b.make(op), [&](Expr condition) {
    return op.input.columns().contains(condition.columns()) && !condition.can_raise();
  });
}

std::optional<Rel> filter_into_with(Builder& b, const Filter& top, const With& with) {
  return filter_before(b, top, b.make(with), [](Expr /*condition*/) { return true; });
}

// A derived table's column that can raise must wait for the join, which may drop the rows that it fails on. On a padded
// side, that is right only if it is NULL when the side's columns are.
std::optional<Rel> raising_columns_after_join(Builder& b, const Join& join) {
  Join result = join;
  std::vector<Assignment> later;
  for (Rel* side : {&result.left, &result.right}) {
    const auto* project = side->as<Project>();
    if (project == nullptr || (side == &result.right && !join.gives_pairs())) continue;
    const bool is_padded = side == &result.left ? join.keeps_right() : join.keeps_left();
    std::vector<Assignment> now;
    for (const auto& [column, value] : project->computed) {
      const bool may_wait = value.can_raise() && !value.is_volatile() && !value.has_subquery() &&
                            !join.reads().contains(column) && (!is_padded || !nulled_by(value).empty());
      (may_wait ? later : now).push_back({column, value});
    }
    if (now.size() < project->computed.size()) *side = b.project(project->input, now);
  }
  return later.empty() ? std::nullopt : std::optional(b.project(b.make(result), later));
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
      rule("filter_before_window", filter_before_window),
      rule("filter_before_expand", filter_before_expansion<Expand>),
      rule("filter_before_lateral", filter_before_expansion<Lateral>),
      rule("filter_into_with", filter_into_with),
      rule("raising_columns_after_join", raising_columns_after_join),
  };
}

}  // namespace tufa
