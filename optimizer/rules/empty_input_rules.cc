#include "optimizer/algebra/conditions.h"
#include "optimizer/rules/rules.h"

// A relation that is known to be empty is a Filter of FALSE. That keeps its tables and its columns' types, so SQL
// written from it keeps its shape. The filter rises as far as it can, and only the engine replaces it with nothing.

namespace tufa {
namespace {

bool is_empty(Rel rel) { return rel.is<Filter>() && is_false(rel.as<Filter>()->where); }

/// The operator over its inputs without their filters of FALSE, under one such filter.
Rel lift_emptiness(Builder& b, Rel rel) {
  std::vector<Rel> inputs = rel.inputs();
  for (Rel& input : inputs) {
    if (is_empty(input)) input = input.inputs()[0];
  }
  return b.filter(b.with_inputs(rel, inputs), b.boolean(false));
}

std::optional<Rel> empty_project(Builder& b, const Project& project) {
  return is_empty(project.input) ? std::optional(lift_emptiness(b, b.make(project))) : std::nullopt;
}

std::optional<Rel> empty_limit(Builder& b, const Limit& limit) {
  if (limit.count == 0) return b.filter(limit.input, b.boolean(false));
  return is_empty(limit.input) ? std::optional(limit.input) : std::nullopt;
}

// With no keys, an aggregate makes a row even from empty input.
std::optional<Rel> empty_aggregate(Builder& b, const Aggregate& group) {
  return is_empty(group.input) && !group.keys.empty() ? std::optional(lift_emptiness(b, b.make(group))) : std::nullopt;
}

std::optional<Rel> empty_join(Builder& b, const Join& join) {
  if (join.kind == JoinKind::anti && is_empty(join.right)) return join.left;
  bool left_gives_none = is_empty(join.left) && (!join.keeps_right() || is_empty(join.right));
  if (!left_gives_none && (join.keeps_left() || !is_empty(join.right))) return std::nullopt;
  return lift_emptiness(b, b.make(join));
}

Rel empty_union(Builder& b, const Union& all) {
  Union rest{.outputs = all.outputs};
  for (size_t i = 0; i < all.inputs.size(); ++i) {
    if (is_empty(all.inputs[i])) continue;
    rest.inputs.push_back(all.inputs[i]);
    rest.sources.push_back(all.sources[i]);
  }
  if (rest.inputs.empty()) return lift_emptiness(b, b.make(all));
  if (rest.inputs.size() > 1) return b.make(rest);
  std::vector<Assignment> renames;
  for (ColumnId output : all.outputs) renames.push_back({output, b.column(rest.source_of(output, 0))});
  return b.project(rest.inputs[0], renames);
}

}  // namespace

Rules empty_input_rules() {
  return {
      rule("empty_project", empty_project), rule("empty_limit", empty_limit), rule("empty_aggregate", empty_aggregate),
      rule("empty_join", empty_join),       rule("empty_union", empty_union),
  };
}

}  // namespace tufa
