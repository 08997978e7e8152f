#include "optimizer/metadata/metadata.h"
#include "optimizer/rules/rules.h"
#include "optimizer/rules/simplify.h"

// Geometries that touch, or are near, have boxes that meet. That test cannot raise, so it moves freely, and it is what
// a source's index and an R-tree answer. The predicate stays, and has the last word.

namespace tufa {
namespace {

struct Nearness {
  Expr a;
  Expr b;
  std::optional<Expr> distance;
};

// Not ST_Equals, which holds for two empty geometries, unless one of its sides is known.
std::optional<Nearness> nearness_in(Builder& b, Expr condition) {
  if (condition.kind() != ExprKind::call) return std::nullopt;
  const std::string& name = condition.function().name;
  constexpr std::array<std::string_view, 9> touching{"st_contains", "st_containsproperly", "st_coveredby",
                                                     "st_covers",   "st_crosses",          "st_intersects",
                                                     "st_overlaps", "st_touches",          "st_within"};
  auto has_points = [&](Expr side) {
    return side.is_fixed() && simplify(b, b.call("st_isempty", {side})).is_boolean(false);
  };
  if (std::ranges::count(touching, name) > 0 ||
      (name == "st_equals" && std::ranges::any_of(condition.args(), has_points)))
    return Nearness{condition[0], condition[1]};
  if (name == "st_dwithin") return Nearness{condition[0], condition[1], condition[2]};
  if (!condition.is_comparison() || name == "<>" || name == "=") return std::nullopt;
  const size_t less = name[0] == '<' ? 0 : 1;
  if (!condition[less].is_call_to("st_distance") && !condition[less].is_call_to("<->")) return std::nullopt;
  return Nearness{condition[less][0], condition[less][1], condition[1 - less]};
}

/// `rows_behind` says how many values an expression has. The side with fewer is widened, so that the other stays a
/// plain column.
std::optional<Expr> box_test(Builder& b, Expr condition, const std::function<double(Expr)>& rows_behind) {
  if (condition.is_volatile() || condition.has_subquery()) return std::nullopt;
  if (condition.kind() == ExprKind::conjunction || condition.kind() == ExprKind::disjunction) {
    std::vector<Expr> parts;
    for (const Expr part : condition.args()) {
      if (const std::optional<Expr> test = box_test(b, part, rows_behind); test && !test->can_raise())
        parts.push_back(*test);
    }
    const size_t needed = condition.kind() == ExprKind::conjunction ? 1 : condition.args().size();
    return parts.size() >= needed ? std::optional(b.connective(condition.kind(), parts)) : std::nullopt;
  }
  std::optional<Nearness> near = nearness_in(b, condition);
  if (!near) return std::nullopt;
  if (rows_behind(near->a) < rows_behind(near->b)) std::swap(near->a, near->b);
  if (near->distance && rows_behind(*near->distance) > rows_behind(near->b)) std::swap(near->a, near->b);
  const Expr other = near->distance ? b.call(function_name::reach, {near->b, *near->distance}) : near->b;
  return simplify(b, b.call(function_name::boxes_meet, {near->a, other}));
}

Conjuncts with_box_tests(Match& match, const Conjuncts& conditions, const std::vector<Rel>& inputs) {
  auto rows_behind = [&](Expr expr) {
    double rows = 0;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].columns().intersects(expr.columns())) rows += match.metadata.rows(inputs[i]) + (i == 0 ? 0.5 : 0);
    }
    return rows;
  };
  Conjuncts all;
  for (const Expr condition : conditions) {
    const std::optional<Expr> test = box_test(match.b, condition, rows_behind);
    // One that can raise would only do the predicate's work twice, unless it spares a join its pairs.
    if (test && (!test->can_raise() || inputs.size() > 1)) all.add(*test);
    all.add(condition);
  }
  return all;
}

Rel boxes_before_filter(Match& match, const Filter& filter) {
  return match.b.filter(filter.input, with_box_tests(match, filter.where, {filter.input}));
}

Rel boxes_before_join(Match& match, const Join& join) {
  return match.b.join(join.left, join.right, join.kind, with_box_tests(match, join.on, {join.left, join.right}));
}

}  // namespace

Rules spatial_rules() {
  return {rule("boxes_before_filter", boxes_before_filter), rule("boxes_before_join", boxes_before_join)};
}

}  // namespace tufa
