#include "conventions/remote/sql_convention.h"

#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/remote/group_lookups.h"
#include "conventions/remote/key_batches.h"
#include "conventions/remote/pushable.h"
#include "conventions/remote/shipments.h"
#include "conventions/remote/sql_writer.h"
#include "conventions/table_access.h"
#include "optimizer/metadata/metadata.h"
#include "optimizer/rules/aggregate_steps.h"

namespace tufa {
namespace {

/// For a rule that is asked for a convention of this kind.
Translator translator_for(const Match& match, Rel rel) {
  return dynamic_cast<const SqlConvention&>(*match.required.convention).translator(match.b).over(rel);
}

template <class Op>
Rel push(Match& match, const Op& op, Ordering delivered = {}) {
  return match.b.implement(op, match.required.ordered_by(std::move(delivered)), match.required.unordered());
}

template <class Op>
std::optional<Rel> push_if_exact(Match& match, const Op& op) {
  if (const Rel rel = match.b.make(op); find_obstacle(translator_for(match, rel), rel)) return std::nullopt;
  if constexpr (std::same_as<Op, Shipment>) return match.b.implement(op, match.required.unordered(), {&enumerable()});
  if constexpr (std::same_as<Op, Limit>) return push(match, op, op.order);
  return push(match, op);
}

std::vector<Rel> look_up_groups(Match& match, const Join& join) {
  return map_to_vector(with_group_lookups(match, translator_for(match, join.right), join),
                       [&](const Join& each) { return push(match, each); });
}

bool keeps_input_order(Rel physical) {
  return physical.is<Filter>() || physical.is<Prefilter>() || physical.is<KeyFilter>();
}

bool regroups(Rel rel) {
  const bool is_full_join = rel.is<Join>() && rel.as<Join>()->keeps_right();
  return rel.is<Aggregate>() || rel.is<Window>() || is_full_join || std::ranges::any_of(rel.inputs(), regroups);
}

std::optional<Rel> push_sort(Match& match, const Subset& set) {
  const Ordering& order = match.required.order;
  if (order.empty() || !translator_for(match, set.representative).can_sort(set.columns(), order)) return std::nullopt;
  return push(match, Sort{set.representative, order}, order);
}

}  // namespace

Rules SqlConvention::pushdown_rules() const {
  // What is kept runs in Tufa, so no limit can follow the rest into the source.
  auto push_part_of_filter = [this](Match& match, const Filter& filter) -> std::optional<Rel> {
    if (filter.input.home() != this) return std::nullopt;
    auto [sent, kept] = divide(translator(match.b).over(filter.input), filter);
    if (sent.empty() || kept.empty()) return std::nullopt;
    return match.b.implement(Filter{match.b.make(Prefilter{{filter.input, sent}}), kept}, match.required,
                             match.required);
  };
  // Only an operator that leaves few rows can make up for sending some.
  auto ship_for_limit = [this](Match& match, const Limit& limit) {
    const std::optional<Rel> gathered = gather_in_source(match, *this, match.b.make(limit));
    return gathered ? std::optional(convert(match, *gathered)) : std::nullopt;
  };
  auto ship_for_aggregate = [this](Match& match, const Aggregate& group) -> std::optional<Rel> {
    if (std::optional<Rel> gathered = gather_in_source(match, *this, match.b.make(group)))
      return convert(match, *gathered);
    const std::optional<Rel> split = dialect_.is_complete() ? std::nullopt : with_averages_split(match.b, group);
    if (!split || !gather_in_source(match, *this, split->inputs()[0])) return std::nullopt;
    return implement_as_it_is(match, *split->as<Project>());
  };
  return {
      rule(ShipmentFailed::rule, ship_for_limit, &enumerable()),
      rule(ShipmentFailed::rule, ship_for_aggregate, &enumerable()),
      rule("push_shipment", push_if_exact<Shipment>, this),
      rule("push_grouping_sets", push_if_exact<GroupingSets>, this),
      rule("push_with", push_if_exact<With>, this),
      rule("push_shared_scan", push_if_exact<SharedScan>, this),
      rule("push_recursion", push_if_exact<Recursion>, this),
      rule("push_filter", push_if_exact<Filter>, this),
      rule("push_prefilter", push_if_exact<Prefilter>, this),
      rule("push_key_filter", push_if_exact<KeyFilter>, this),
      rule("push_project", push_if_exact<Project>, this),
      rule("push_limit", push_if_exact<Limit>, this),
      rule("push_join", push_if_exact<Join>, this),
      rule("look_up_groups", look_up_groups, this),
      rule("push_aggregate", push_if_exact<Aggregate>, this),
      rule("push_window", push_if_exact<Window>, this),
      rule("push_union", push_if_exact<Union>, this),
      rule("push_values", push_if_exact<Values>, this),
      rule("push_sort", push_sort, this),
      rule("push_part_of_filter", push_part_of_filter, &enumerable()),
      ordered_scan_rule(),
  };
}

Translator SqlConvention::translator(const Columns& columns, bool is_in_utc) const {
  return {{dialect_, *this, purpose_, is_in_utc}, columns, check_subquery};
}

bool SqlConvention::can_run(Builder& b, Rel rel) const {
  return purpose_ == Purpose::execution && can_run_all_of(translator(b).over(rel), rel);
}

std::optional<std::string> SqlConvention::obstacle_to(Builder& b, Rel rel) const {
  const Translator translator = this->translator(b).over(rel);
  const std::optional<Obstacle> obstacle = find_obstacle(translator, rel);
  return obstacle ? std::optional(describe(translator, *obstacle)) : std::nullopt;
}

bool SqlConvention::takes_keys(Builder& b, Expr subject) const {
  auto looks_up = [&](const Translation& row) {
    return (row.functions == "IN" || row.functions == function_name::boxes_meet) &&
           row.fidelity != Fidelity::unchecked && row.types.contains(subject.type().id);
  };
  return std::ranges::any_of(dialect_.translations(), looks_up) && translator(b).operand(subject);
}

Cost SqlConvention::cost(Rel rel, double rows, Metadata& metadata) const {
  const auto* join = rel.as<Join>();
  if (join == nullptr) return SourceConvention::cost(rel, rows, metadata);
  const bool tests_all_pairs = !has_usable_key(translator(metadata.columns(), true), *join);
  return cost_of_joining(*join, speeds(), dialect_.joins_only_by_index(), metadata) +
         costs::source_discount * rows * costs::evaluate_row +
         (tests_all_pairs ? metadata.rows(join->left) * metadata.rows(join->right) * costs::compare_rows : 0);
}

// The statement has an ORDER BY either way, so these only decide what the order is taken to cost.
std::vector<Ordering> SqlConvention::own_orders(Match& match, Rel physical) const {
  std::vector<Ordering> orders = match.metadata.orders(match.b.make(*as_scan(physical)));
  for (Ordering backwards : std::vector(orders)) {
    for (SortKey& key : backwards) key = {key.column, !key.descending, !key.nulls_first};
    orders.push_back(backwards);
  }
  return orders;
}

Derivation SqlConvention::derivation(Rel physical) const {
  return keeps_input_order(physical) ? Derivation::left : SourceConvention::derivation(physical);
}

std::optional<Rel> SqlConvention::pass_down(Match& match, Rel physical) const {
  const Ordering& order = match.required.order;
  bool keeps_order = keeps_input_order(physical) || physical.is<Project>();
  if (!keeps_order && !physical.is<OrderedScan>()) return std::nullopt;
  if (!translator(match.b).over(physical).can_sort(physical.columns(), order)) return std::nullopt;
  if (!keeps_order) return SourceConvention::pass_down(match, physical);
  if (!physical.inputs()[0].columns().contains(columns_of(order))) return std::nullopt;
  Rel input = match.b.require(physical.inputs()[0], match.required);
  return match.b.with_traits(match.b.with_inputs(physical, {&input, 1}), match.required);
}

ReadRequest SqlConvention::request(const Converter& converter, const Columns& columns) const {
  const Translator translator = this->translator(columns, converter.is_in_utc).over(converter.input);
  ReadRequest request = SourceConvention::request(converter, columns);
  request.statement = write_sql(translator, converter.input, converter.fetched.list());
  request.regroups = regroups(converter.input);
  for (ColumnInfo& column : request.columns) {
    if (column.home != this) column.origin = nullptr;
  }
  return request;
}

std::vector<std::string> SqlConvention::statements(const Converter& converter, const Columns& columns,
                                                   const Cargo& cargo) const {
  return write_with_cargo(translator(columns, converter.is_in_utc).over(converter.input), converter, cargo);
}

std::vector<size_t> SqlConvention::translations_used(const Converter& converter, const Columns& columns) const {
  std::set<size_t> used;
  Translator translator = this->translator(columns, converter.is_in_utc).over(converter.input);
  translator.record_rows_in(used);
  write_sql(translator, converter.input, converter.fetched.list());
  return {used.begin(), used.end()};
}

}  // namespace tufa
