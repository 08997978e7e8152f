#include "conventions/enumerable/key_filters.h"

#include <cmath>

#include "conventions/costs.h"
#include "conventions/enumerable/shipped_keys.h"
#include "core/lists.h"
#include "optimizer/algebra/conditions.h"
#include "optimizer/metadata/metadata.h"
#include "optimizer/rules/simplify.h"

namespace tufa {
namespace {

constexpr double largest_share = 0.75;

bool has_filter(Rel rel) {
  rel = logical(rel);
  return rel.is<Filter>() || std::ranges::any_of(rel.inputs(), has_filter);
}

double expected_share(Metadata& metadata, const PhysicalJoin& join, Expr condition) {
  const double held = condition[1].columns().empty() ? 1 : metadata.rows(join.right);
  const double matches = held * metadata.selectivity(condition, std::array{join.left, join.right});
  if (!is_equality(condition)) return matches;
  auto values_of = [&](Rel side, Expr key) {
    const std::optional<ColumnId> column = ordered_column(key);
    return column ? metadata.distinct_values(side, *column) : std::nullopt;
  };
  const double keys = std::min(held, values_of(join.right, condition[1]).value_or(held));
  const std::optional<double> values = values_of(join.left, condition[0]);
  const double share = keys > ShippedKeys::most_planned || !ordered_column(condition[0]) ? 1
                       : values                                                          ? keys / *values
                                                                                         : matches;
  // There may be far fewer keys than expected, or more values. Waiting to see costs little beside a large read.
  constexpr double large_read = 2000;
  const double streamed = metadata.rows(join.left);
  const bool is_doubtful = has_filter(join.right) || (!values && keys <= ShippedKeys::most_planned);
  return is_doubtful && streamed >= std::min(large_read, 10 * held) ? std::min(share, largest_share) : share;
}

/// To a power of four, so that the joins of one input with many others share a few sets in the memo.
double rounded_up(double share) { return std::min(largest_share, std::exp2(2 * std::ceil(std::log2(share) / 2))); }

/// Takes a key filter down to the tables, through the operators that treat the rows of each key apart from the others.
/// Not through a limit, then, nor into a side of a join that is padded.
struct Descent {
  Builder& b;
  Expr condition;
  double share;

  std::optional<Rel> into(Rel rel, Expr subject) const {
    rel = logical(rel);
    if (subject.columns().empty() || subject.can_raise() || subject.is_volatile() || subject.has_subquery())
      return std::nullopt;
    const auto* group = rel.as<JoinGroup>();
    // Going into each part of a group would multiply the search. Its source takes the filter further.
    if (rel.is<Scan>() || (group != nullptr && group->is_part)) {
      if (rel.home() == nullptr || !rel.home()->takes_keys(b, subject)) return std::nullopt;
      return b.make(KeyFilter{rel, condition, subject, share});
    }
    std::vector<Rel> inputs = rel.inputs();
    for (size_t i = 0; i < inputs.size(); ++i) {
      const std::optional<Expr> below = in_input(rel, i, subject);
      if (below && inputs[i].columns().contains(below->columns()))
        inputs[i] = into(inputs[i], *below).value_or(inputs[i]);
    }
    return inputs == rel.inputs() ? std::nullopt : std::optional(b.with_inputs(rel, inputs));
  }

  std::optional<Expr> in_input(Rel rel, size_t input, Expr subject) const {
    if (const auto* project = rel.as<Project>()) return b.substitute(subject, project->computed);
    if (const auto* all = rel.as<Union>()) {
      return b.substitute(subject, map_to_vector(all->outputs, [&](ColumnId output) {
                            return Assignment{output, b.column(all->source_of(output, input))};
                          }));
    }
    auto follows = [&](const ColumnSet& keys) {
      return subject.as_column() ? keys.contains(subject.columns()) : is_determined_by(subject, keys);
    };
    bool passes = rel.is<Filter>() || rel.is<KeyFilter>() || rel.is<Expand>() || rel.is<Lateral>();
    if (const auto* group = rel.as<Aggregate>()) passes = follows(group->keys);
    if (const auto* window = rel.as<Window>()) passes = follows(columns_of(window->partition));
    if (const auto* join = rel.as<Join>()) passes = input == 0 ? !join->keeps_right() : join->kind == JoinKind::inner;
    if (const auto* group = rel.as<JoinGroup>()) passes = group->roles[input].kind == JoinKind::inner;
    return passes ? std::optional(subject) : std::nullopt;
  }
};

}  // namespace

std::optional<Rel> with_key_filter(Builder& b, Rel input, Expr condition, double share) {
  return Descent{b, condition, rounded_up(share)}.into(input, condition[0]);
}

std::optional<Expr> as_key_condition(Builder& b, Expr condition, Rel input) {
  const bool is_symmetric = is_equality(condition) || is_box_test(condition);
  const bool compares = is_symmetric || (condition.is_comparison() && !condition.is_call_to("<>"));
  if (!compares || condition.is_volatile()) return std::nullopt;
  if (reads_only(condition[0], input)) return condition;
  if (!reads_only(condition[1], input)) return std::nullopt;
  return is_symmetric ? b.with_args(condition, {condition[1], condition[0]}) : mirrored(b, condition);
}

bool add_key_filters(Match& match, PhysicalJoin& join) {
  constexpr size_t most_filters = 3;
  // A stream reads its tables in every round, and they may grow for as long as it runs.
  constexpr double share_for_a_stream = 0.01;
  const bool is_lookup = join.right.reads_a_stream();
  if (join.left_alone == Alone::unmatched ||
      (!is_lookup && match.metadata.table_rows(join.left) < costs::rows_worth_shipping_to))
    return false;
  const PhysicalJoin plain = join;
  for (Expr each : plain.residual) {
    const std::optional<Expr> condition = as_key_condition(match.b, each, join.left);
    if (!condition || contains(join.shipped, *condition)) continue;
    const Expr value = (*condition)[1];
    if (!reads_only(value, join.right) && !(value.columns().empty() && value.has_subquery())) continue;
    const double share = is_lookup ? share_for_a_stream : expected_share(match.metadata, plain, *condition);
    const std::optional<Rel> filtered =
        share <= largest_share ? with_key_filter(match.b, join.left, *condition, share) : std::nullopt;
    if (!filtered) continue;
    join.left = *filtered;
    join.shipped.push_back(*condition);
    if (join.shipped.size() == most_filters) break;
  }
  return !join.shipped.empty();
}

}  // namespace tufa
