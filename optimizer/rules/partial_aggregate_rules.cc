#include "core/lists.h"
#include "optimizer/algebra/conditions.h"
#include "optimizer/metadata/metadata.h"
#include "optimizer/rules/aggregate_steps.h"
#include "optimizer/rules/rules.h"
#include "optimizer/rules/simplify.h"

// An aggregate that its source cannot run is done in two steps. The first is in a source, below whatever is in the way,
// and groups by every column that is needed on the way up. It is taken only if it is expected to halve the rows.
//
//   Aggregate(avg(x) by month)              Project(sum / count)
//     Project(month of day)         =>        Aggregate(sum(sum), sum(count) by month)
//       table                                   Project(month of day)
//                                                 Aggregate(sum(x), count(x) by day)

namespace tufa {
namespace {

using Calls = std::vector<AggregateCall>;

std::vector<Expr> exprs_of(Calls calls) {
  ExprSlots slots;
  for (AggregateCall& call : calls) call.add_slots(slots);
  return map_to_vector(slots, [](const Expr* slot) { return *slot; });
}

bool can_follow_grouping(std::span<const Expr> exprs) {
  return std::ranges::all_of(exprs,
                             [](Expr expr) { return !expr.has_subquery() && is_determined_by(expr, expr.columns()); });
}

// A sum of floats depends on the order of its terms.
bool adds_exactly(const Builder& b, const AggregateCall& call) {
  const std::string& name = call.function->name;
  return (name == "count" || name == "sum" || name == "avg") &&
         (integer_types | TypeId::numeric).contains(b.columns()[call.column].type.id);
}

Expr add_part(Builder& b, Calls& calls, std::string_view function, const AggregateCall& whole) {
  AggregateCall& part = calls.emplace_back(b.aggregate_call(function, whole.args));
  part.filter = whole.filter;
  part.distinct = whole.distinct;
  return b.column(part.column);
}

double largest_table(Metadata& metadata, Rel rel) {
  double rows = rel.inputs().empty() ? metadata.rows(rel) : 0;
  for (Rel input : rel.inputs()) rows = std::max(rows, largest_table(metadata, input));
  return rows;
}

bool is_scalar(Rel rel) {
  return rel.is<Project>() ? is_scalar(rel.inputs()[0]) : rel.is<Aggregate>() && rel.as<Aggregate>()->keys.empty();
}

class FirstStep {
 public:
  FirstStep(Match& match, ColumnSet keys, Calls calls, bool may_lack_keys)
      : b_(match.b),
        metadata_(match.metadata),
        keys_(std::move(keys)),
        calls_(std::move(calls)),
        may_lack_keys_(may_lack_keys) {}

  /// The relation with the step somewhere inside it, so that it has the keys and the calls' results.
  std::optional<Rel> place_in(Rel rel) const {
    if (std::ranges::any_of(exprs_of(calls_), [](Expr expr) { return expr.is_volatile() || expr.has_subquery(); }))
      return std::nullopt;
    const Rel here = b_.aggregate(rel, keys_, calls_);
    if (rel.home() != nullptr && rel.home()->can_run(b_, here)) {
      const bool pays = 2 * metadata_.rows(here) <= metadata_.rows(rel);
      // The step would fix the place of a join that multiplies rows, which another order might avoid.
      const bool is_in_the_way = is_among_joins_ && metadata_.rows(rel) > 2 * largest_table(metadata_, rel);
      if (!is_in_the_way) return pays ? std::optional(step_over(rel)) : std::nullopt;
    }
    if (const auto* project = rel.as<Project>()) return below_project(*project);
    if (const auto* all = rel.as<Union>()) return below_union(*all);
    if (const auto* filter = rel.as<Filter>()) return below_selection(rel, 0, filter->where);
    const auto* join = rel.as<Join>();
    if (join == nullptr || join->keeps_right()) return std::nullopt;
    // A scalar subquery's value can go to the source, which then needs no grouping by what that is compared with.
    if (std::ranges::any_of(rel.inputs(), is_scalar) && std::ranges::none_of(join->on, is_equality) &&
        !join->on.empty())
      return std::nullopt;
    const size_t larger = metadata_.rows(join->right) > metadata_.rows(join->left) ? 1 : 0;
    for (size_t side : {larger, 1 - larger}) {
      if (side == 1 && (!join->gives_pairs() || (join->keeps_left() && !ignores_padding(join->right)))) continue;
      if (std::optional<Rel> placed = below_selection(rel, side, join->on)) return placed;
    }
    return std::nullopt;
  }

 private:
  // With no keys it would make a row from no input.
  Rel step_over(Rel rel) const {
    if (may_lack_keys_ || !keys_.empty()) return b_.aggregate(rel, keys_, calls_);
    const AggregateCall count = b_.aggregate_call("count", {});
    return b_.filter(b_.aggregate(rel, {}, concatenated(calls_, {count})),
                     b_.call(">", {b_.column(count.column), b_.constant(Value::of(int64_t{0}))}));
  }

  FirstStep with_values(std::span<const Assignment> values) const {
    FirstStep lower = *this;
    ExprSlots slots;
    for (AggregateCall& call : lower.calls_) call.add_slots(slots);
    for (Expr* slot : slots) *slot = b_.substitute(*slot, values);
    return lower;
  }

  bool ignores_padding(Rel side) const {
    return std::ranges::all_of(calls_, [&](const AggregateCall& call) {
      return !call.args.empty() && nulled_by(call.args[0]).intersects(side.columns());
    });
  }

  std::optional<Rel> below_project(const Project& project) const {
    std::vector<Assignment> keys = project.computed;
    std::erase_if(keys, [&](const Assignment& each) { return !keys_.contains(each.column); });
    const std::vector<Expr> values = map_to_vector(keys, &Assignment::value);
    FirstStep lower = with_values(project.computed);
    lower.keys_ = (keys_ & project.passed) | columns_of(values);
    std::optional<Rel> placed = can_follow_grouping(values) ? lower.place_in(project.input) : std::nullopt;
    return placed ? std::optional(b_.project(*placed, keys)) : std::nullopt;
  }

  /// Below a filter or a join, the calls also see rows that are dropped there.
  std::optional<Rel> below_selection(Rel rel, size_t side, const Conjuncts& conditions) const {
    std::vector<Rel> inputs = rel.inputs();
    const std::vector<Expr> args = exprs_of(calls_);
    if (!inputs[side].columns().contains(columns_of(args)) || std::ranges::any_of(args, &Expr::can_raise) ||
        !can_follow_grouping(conditions))
      return std::nullopt;
    FirstStep lower = *this;
    lower.keys_ = (keys_ | columns_of(conditions)) & inputs[side].columns();
    lower.may_lack_keys_ = false;
    lower.is_among_joins_ |= rel.is<Join>();
    std::optional<Rel> placed = lower.place_in(inputs[side]);
    if (!placed) return std::nullopt;
    inputs[side] = *placed;
    return b_.with_inputs(rel, inputs);
  }

  std::optional<Rel> below_union(const Union& all) const {
    Union result{.outputs = concatenated(keys_.list(), map_to_vector(calls_, &AggregateCall::column))};
    bool pays = false;
    for (size_t i = 0; i < all.inputs.size(); ++i) {
      FirstStep lower = with_values(map_to_vector(all.outputs, [&](ColumnId output) {
        return Assignment{output, b_.column(all.source_of(output, i))};
      }));
      ColumnList& sources =
          result.sources.emplace_back(map_to_vector(keys_.list(), [&](ColumnId key) { return all.source_of(key, i); }));
      lower.keys_ = ColumnSet(sources);
      for (AggregateCall& call : lower.calls_) sources.push_back(call.column = b_.new_column_like(call.column));
      std::optional<Rel> placed = lower.place_in(all.inputs[i]);
      pays |= placed.has_value();

      result.inputs.push_back(placed ? *placed : lower.step_over(all.inputs[i]));
    }
    return pays ? std::optional(b_.make(result)) : std::nullopt;
  }

  Builder& b_;
  Metadata& metadata_;
  ColumnSet keys_;
  Calls calls_;
  bool may_lack_keys_;
  bool is_among_joins_ = false;
};

/// The two values that a CASE or a COALESCE chooses between, each with the condition for it.
std::optional<std::array<std::pair<Expr, Expr>, 2>> choices_of(Builder& b, Expr value) {
  const bool is_case = value.kind() == ExprKind::case_when && value.args().size() == 3;
  if (!is_case && (value.kind() != ExprKind::coalesce || value.args().size() != 2)) return std::nullopt;
  const Expr test = is_case ? value[0] : b.call(function_name::is_not_null, {value[0]});
  return {{{{value[is_case ? 1 : 0], test},
            {value.args().back(), b.call(function_name::is_distinct, {test, b.boolean(true)})}}}};
}

// A source might give both choices one scale, so each is summed by itself.
std::optional<Rel> split_conditional_sums(Builder& b, const Aggregate& group) {
  Aggregate split{group.input, group.keys};
  std::vector<Assignment> totals;
  auto is_of_a_limited_source = [&](ColumnId id) {
    return b.columns()[id].home != nullptr && !b.columns()[id].home->takes_whole_queries();
  };
  for (const AggregateCall& call : group.calls) {
    const bool may_split = call.function->name == "sum" && !call.distinct &&
                           call.args[0].type().id == TypeId::numeric && !call.args[0].can_raise() &&
                           !call.args[0].is_volatile() && std::ranges::none_of(call.filter, &Expr::is_volatile) &&
                           std::ranges::all_of(call.args[0].columns().list(), is_of_a_limited_source);
    const auto choices = may_split ? choices_of(b, call.args[0]) : std::nullopt;
    if (!choices) {
      split.calls.push_back(call);
      continue;
    }
    std::vector<Expr> parts;
    for (const auto& [value, test] : *choices) {
      const AggregateCall part{.args = {value}, .filter = call.filter.followed_by(simplify(b, test))};
      parts.push_back(value.is_null() ? value : add_part(b, split.calls, "sum", part));
    }
    totals.push_back({call.column, simplify(b, b.special_form(ExprKind::coalesce, TypeId::numeric,
                                                              {b.call("+", parts), parts[0], parts[1]}))});
  }
  return totals.empty() ? std::nullopt : std::optional(b.project(b.make(split), totals));
}

// One step is enough where only the source's avg is in the way.
std::optional<Rel> split_averages(Builder& b, const Aggregate& group) {
  const Convention* home = group.input.home();
  const std::optional<Rel> split =
      home != nullptr && !home->can_run(b, b.make(group)) ? with_averages_split(b, group) : std::nullopt;
  return split && home->can_run(b, split->inputs()[0]) ? split : std::nullopt;
}

template <class Grouping>
std::optional<Rel> aggregate_in_steps(Match& match, const Grouping& group) {
  Builder& b = match.b;
  const Convention* home = group.input.home();
  if (home != nullptr && home->can_run(b, b.make(group))) return std::nullopt;
  std::optional<AggregateSteps> steps = in_steps(b, group.calls);
  constexpr size_t most_calls = 500;  // A source takes only so many columns.
  if (!steps || steps->first.size() > most_calls) return std::nullopt;
  const ColumnSet keys = ColumnSet(group.keys) | steps->first_keys;
  std::optional<Rel> input = FirstStep(match, keys, steps->first, keys.empty()).place_in(group.input);
  if (!input) return std::nullopt;
  Grouping second = group;
  second.input = *input;
  second.calls = steps->second;
  return b.project(b.make(second), steps->results);
}

}  // namespace

std::optional<AggregateSteps> in_steps(Builder& b, const Calls& calls) {
  AggregateSteps steps;
  auto twice = [&](const AggregateCall& call, std::string_view first, std::string_view second) {
    return b.column(
        steps.second.emplace_back(b.aggregate_call(second, {add_part(b, steps.first, first, call)})).column);
  };
  for (const AggregateCall& call : calls) {
    const std::string& name = call.function->name;
    const Type type = b.columns()[call.column].type;
    const bool is_extreme = name == "min" || name == "max" || name == "bool_and" || name == "bool_or";
    if (const std::vector<Expr> inputs = exprs_of({call}); call.distinct && !is_extreme) {
      if (!can_follow_grouping(inputs)) return std::nullopt;
      steps.first_keys |= columns_of(inputs);
      steps.second.push_back(call);
      continue;
    }
    if (!is_extreme && !adds_exactly(b, call)) return std::nullopt;
    Expr value = twice(call, name == "avg" ? "sum" : name, is_extreme ? name : "sum");
    if (name == "avg") value = b.call("/", {value, twice(call, "count", "sum")});
    value = b.cast(value, type);
    if (name == "count") value = b.special_form(ExprKind::coalesce, type, {value, b.constant(Value::of(int64_t{0}))});
    steps.results.push_back({call.column, simplify(b, value)});
  }
  return steps;
}

std::optional<Rel> with_averages_split(Builder& b, const Aggregate& group) {
  Aggregate split{group.input, group.keys};
  std::vector<Assignment> averages;
  for (const AggregateCall& call : group.calls) {
    if (call.function->name != "avg" || !adds_exactly(b, call)) {
      split.calls.push_back(call);
      continue;
    }
    const Expr sum = b.cast(add_part(b, split.calls, "sum", call), TypeId::numeric);
    averages.push_back({call.column, b.call("/", {sum, add_part(b, split.calls, "count", call)})});
  }
  return averages.empty() ? std::nullopt : std::optional(b.project(b.make(split), averages));
}

Rules conditional_sum_rules() { return {rule("split_conditional_sums", split_conditional_sums)}; }

Rules partial_aggregate_rules() {
  return {rule("split_averages", split_averages), rule("aggregate_in_steps", aggregate_in_steps<Aggregate>),
          rule("grouping_sets_in_steps", aggregate_in_steps<GroupingSets>)};
}

}  // namespace tufa
