#include "conventions/cluster/cluster_convention.h"

#include "conventions/cluster/jdbc_reads.h"
#include "conventions/cluster/partitioning.h"
#include "conventions/remote/pushable.h"
#include "conventions/table_access.h"
#include "optimizer/algebra/conditions.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {
namespace {

constexpr double largest_broadcast = 10 << 20;  // In bytes.

using Spread = std::vector<TraitPtr>;

double bytes_of(Rel rel, Metadata& metadata) { return metadata.rows(rel) * metadata.row_bytes(rel.columns()); }

Cost cost_of_shuffling(double rows, const ColumnSet& columns, Metadata& metadata) {
  return rows * (costs::shuffle_row + costs::shuffle_byte * metadata.row_bytes(columns));
}

bool can_push(Match& match, Rel rel) {
  return !source_convention(*match.required.convention).obstacle_to(match.b, rel);
}

/// The operator in the cluster, over inputs that are each spread in some way.
Rel place(Match& match, Rel rel, const std::vector<Spread>& of_inputs, Spread delivered) {
  std::vector<Rel> inputs;
  for (Rel input : rel.inputs())
    inputs.push_back(match.b.require(input, {match.required.convention, {}, of_inputs[inputs.size()]}));
  return match.b.with_traits(match.b.with_inputs(rel, inputs), {match.required.convention, {}, std::move(delivered)});
}

/// The columns of each side that the join equates, in pairs.
std::pair<ColumnList, ColumnList> keys_of(const Join& join) {
  ColumnList left;
  ColumnList right;
  for (Expr condition : join.on) {
    std::optional<std::pair<ColumnId, ColumnId>> pair = equated_columns(condition);
    if (pair && join.right.columns().contains(pair->first)) std::swap(pair->first, pair->second);
    if (!pair || !join.left.columns().contains(pair->first) || !join.right.columns().contains(pair->second)) continue;
    left.push_back(pair->first);
    right.push_back(pair->second);
  }
  return {left, right};
}

// Either both sides are hashed on the keys, or a small one is gathered and goes to every worker.
std::vector<Rel> push_join(Match& match, const Join& join) {
  const Rel rel = match.b.make(join);
  if (!can_push(match, rel)) return {};
  std::vector<Rel> plans;
  if (const auto [left_keys, right_keys] = keys_of(join); left_keys.empty()) {
    plans.push_back(place(match, rel, {{}, {}}, {}));
  } else {
    const TraitPtr left = Partitioning::hashed(left_keys, match.b.columns());
    const TraitPtr right = Partitioning::hashed(right_keys, match.b.columns());
    // The NULLs that pad a side are in every place.
    const Spread delivered = join.kind == JoinKind::inner ? Spread{left, right}
                             : join.keeps_right()         ? Spread()
                                                          : Spread{left};
    plans.push_back(place(match, rel, {{left}, {right}}, delivered));
  }
  if (!join.keeps_right() && bytes_of(join.right, match.metadata) <= largest_broadcast)
    plans.push_back(place(match, rel, {{}, {Partitioning::single()}}, {}));
  if (join.kind == JoinKind::inner && bytes_of(join.left, match.metadata) <= largest_broadcast)
    plans.push_back(place(match, rel, {{Partitioning::single()}, {}}, {}));
  return plans;
}

// Over rows that may be anywhere, each worker groups its own, and the groups are shuffled. That is part of its cost.
std::vector<Rel> push_aggregate(Match& match, const Aggregate& group) {
  const Rel rel = match.b.make(group);
  if (!can_push(match, rel)) return {};
  const ColumnList keys = group.keys.list();
  if (keys.empty()) return {place(match, rel, {{}}, {Partitioning::single()})};
  std::vector<Rel> plans{place(match, rel, {{}}, {Partitioning::hashed(keys, match.b.columns())})};
  auto add_in_place = [&](const ColumnList& some) {
    const Spread spread{Partitioning::hashed(some, match.b.columns())};
    plans.push_back(place(match, rel, {spread}, spread));
  };
  for (ColumnId key : keys) add_in_place({key});
  if (keys.size() > 1) add_in_place(keys);
  return plans;
}

std::optional<Rel> push_window(Match& match, const Window& window) {
  const Rel rel = match.b.make(window);
  if (!can_push(match, rel)) return std::nullopt;
  const ColumnList keys = columns_of(window.partition).list();
  const Spread spread{keys.empty() ? Partitioning::single() : Partitioning::hashed(keys, match.b.columns())};
  return place(match, rel, {spread}, spread);
}

std::optional<Rel> exchange(Match& match, const Subset& set) {
  if (Partitioning::in(match.required) == nullptr) return std::nullopt;
  return match.b.implement(Exchange{set.representative}, match.required, match.required.unordered());
}

Cost cost_of_import(const Import& import, double rows, Metadata& metadata) {
  const Cost bytes = costs::fetch_byte * metadata.row_bytes(import.fetched);
  if (import.endpoint == nullptr) return costs::import_start + rows * (costs::upload_row + bytes);
  const SourceSpeeds& speeds = source_convention(*import.input.traits().convention).speeds();
  return costs::import_start + cost_of_reading(import.input, speeds, metadata) +
         rows * (costs::jdbc_row + bytes) / static_cast<double>(import.ranges);
}

}  // namespace

ClusterConvention::ClusterConvention(std::string_view kind, std::string source, const Dialect& dialect,
                                     ClusterShape shape)
    : SqlConvention(kind, std::move(source), dialect),
      shape_(shape),
      speeds_{.scan_row = shared_out(costs::cluster_row),
              .start = std::chrono::duration<Cost, std::nano>(shape.startup).count(),
              .give_row = costs::collect_row} {}

// It is sent rows as tables and not as literals, and has no index to give an order.
Rules ClusterConvention::pushdown_rules() const {
  const Rules own{rule("push_join", push_join, this), rule("push_aggregate", push_aggregate, this),
                  rule("push_window", push_window, this), rule("exchange", exchange, this)};
  Rules rules = SqlConvention::pushdown_rules();
  std::erase_if(rules, [&](const Rule& each) {
    return each.name == ShipmentFailed::rule || each.top == &kind_of<Shipment> || each.top == &kind_of<Scan> ||
           std::ranges::count(own, each.name, &Rule::name) > 0;
  });
  return concatenated(rules, own);
}

std::vector<std::string> ClusterConvention::capabilities() const {
  std::vector<std::string> kinds = SqlConvention::capabilities();
  if (shape_.is_engine) kinds.emplace_back("engine");
  return kinds;
}

ReadRequest ClusterConvention::request(const Converter& converter, const Columns& columns) const {
  ReadRequest request = SqlConvention::request(converter, columns);
  for (const Import* import : find_in_source<Import>(converter.input)) {
    Delivery& delivery = *request.deliveries.emplace_back(std::make_shared<Delivery>(Delivery{import}));
    for (ColumnId id : import->fetched.list()) {
      Carried& column = delivery.columns.emplace_back(Carried{columns[id].name, columns[id].type});
      if (import->digits.contains(id)) column.digits = import->digits.at(id);
    }
    delivery.most_bytes = shape_.upload_limit;
    if (import->endpoint != nullptr) plan_jdbc_read(delivery, columns);
  }
  return request;
}

Cost ClusterConvention::cost(Rel rel, double rows, Metadata& metadata) const {
  if (rel.is<Scan>()) return least_scan_cost(rows);
  if (const auto* import = rel.as<Import>()) return cost_of_import(*import, rows, metadata);
  Cost cost = cost_of_work(rel, rows, metadata);
  if (table_under(rel) != nullptr || rel.is<Sort>() || rel.is<Exchange>()) return cost;
  for (Rel input : rel.inputs()) cost += input.home() == this ? cost_of_reading(input, speeds_, metadata) : 0;
  return cost;
}

Cost ClusterConvention::cost_of_work(Rel rel, double rows, Metadata& metadata) const {
  double input_rows = 0;
  for (Rel input : rel.inputs()) input_rows += metadata.rows(input);
  auto is_in_place = [](Rel input) { return Partitioning::in(input.traits()) != nullptr; };
  const bool shuffles_itself = std::ranges::none_of(rel.inputs(), is_in_place);
  const Partitioning* delivered = Partitioning::in(rel.traits());
  const bool is_on_one_worker = delivered != nullptr && delivered->is_single();

  if (rel.is<Exchange>()) {
    const Cost moving = cost_of_shuffling(rows, rel.columns(), metadata);
    return is_on_one_worker ? moving : shared_out(moving);
  }
  Cost work = input_rows * costs::cluster_row;
  if (const auto* join = rel.as<Join>()) {
    if (std::ranges::none_of(join->on, is_equality)) {
      work += metadata.rows(join->left) * metadata.rows(join->right) * costs::compare_rows;
    } else if (shuffles_itself) {
      for (Rel input : rel.inputs()) work += cost_of_shuffling(metadata.rows(input), input.columns(), metadata);
    }
    return shared_out(work + rows * costs::evaluate_row);
  }
  if (rel.is<Aggregate>()) {
    const double partial_groups = std::min(input_rows, rows * static_cast<double>(shape_.parallelism));
    return shared_out(work + (shuffles_itself ? cost_of_shuffling(partial_groups, rel.columns(), metadata) : 0));
  }
  if (rel.is<Window>())
    return is_on_one_worker ? work + costs::sort(rows, rows) : shared_out(work + costs::sort(rows, rows));
  if (rel.is<Sort>()) return shared_out(costs::sort(rows, rows) + cost_of_shuffling(rows, rel.columns(), metadata));
  return shared_out(input_rows * costs::evaluate_row);
}

}  // namespace tufa
