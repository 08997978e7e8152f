#include <set>

#include "core/lists.h"
#include "optimizer/algebra/conditions.h"
#include "optimizer/algebra/operators.h"
#include "optimizer/algebra/subquery.h"
#include "optimizer/metadata/distribution.h"
#include "optimizer/metadata/metadata.h"
#include "optimizer/streams/operators.h"

namespace tufa {
namespace {

// Guesses, for what a source's catalog does not say.
constexpr double guessed_table_rows = 1000;
constexpr double guessed_distinct_values = 200;
constexpr double guessed_string_bytes = 32;
constexpr double guessed_equality = 0.05;
constexpr double guessed_range = 1.0 / 3;
constexpr double guessed_pattern = 0.1;
constexpr double guessed_nulls = 0.05;
constexpr double guessed_set_size = 100;
constexpr double guessed_rounds = 100;
constexpr double guessed_arrivals = 100;  // In one round of a stream.
constexpr double guessed_box = 0.01;
// Statistics age: the newest rows lie past the last bound.
constexpr double least_range = 1e-4;

/// How many rows a join gives for each left row, if that has so many matches.
double rows_for_each(JoinKind kind, double matches) {
  if (kind == JoinKind::semi) return std::min(1.0, matches);
  if (kind == JoinKind::anti) return std::max(guessed_equality, 1 - matches);
  return kind == JoinKind::inner ? matches : std::max(1.0, matches);
}

/// The rows at the place where the column is made, before any filter.
double rows_at_origin(Metadata& metadata, ColumnId column, Rel rel) {
  for (Rel input : logical(rel).inputs()) {
    if (input.columns().contains(column)) return rows_at_origin(metadata, column, input);
  }
  return metadata.rows(rel);
}

double group_count(Metadata& metadata, const ColumnSet& keys, Rel input) {
  if (metadata.is_unique(input, keys)) return metadata.rows(input);
  double groups = 1;
  for (ColumnId key : keys.list())
    groups *= metadata.distinct_values(input, key)
                  .value_or(std::min(guessed_distinct_values, rows_at_origin(metadata, key, input)));
  return std::min(groups, metadata.rows(input));
}

double join_group_rows(Metadata& metadata, const JoinGroup& group) {
  // In logarithms, since the product of seventy large tables is too large for a double.
  double log_rows = std::log(metadata.selectivity(group.where, group.inputs));
  for (size_t i = 0; i < group.inputs.size(); ++i) {
    double matches = metadata.rows(group.inputs[i]) * metadata.selectivity(group.roles[i].on, group.inputs);
    log_rows += std::log(rows_for_each(group.roles[i].kind, matches));
  }
  return std::exp(log_rows);
}

double equality_selectivity(Metadata& metadata, const ColumnSet& reads, bool is_against_a_constant,
                            std::span<const Rel> inputs) {
  std::optional<double> most_values;
  double fewest_rows = std::numeric_limits<double>::max();
  for (Rel input : inputs) {
    for (ColumnId column : (input.columns() & reads).list()) {
      most_values = std::max(most_values, metadata.distinct_values(input, column));
      fewest_rows =
          std::min(fewest_rows, is_against_a_constant ? metadata.rows(input) : rows_at_origin(metadata, column, input));
    }
  }
  if (most_values) return 1 / std::max(*most_values, 1.0);
  // With no statistics, two columns that are joined are taken for the smaller table's key and a reference to it.
  return is_against_a_constant ? std::max(guessed_equality, 1 / fewest_rows) : 1 / fewest_rows;
}

// Each shape of the larger table is taken to meet one of the smaller, as points do regions.
double box_selectivity(Metadata& metadata, Expr condition, std::span<const Rel> inputs) {
  if (condition[0].columns().empty() || condition[1].columns().empty()) return guessed_box;
  double share = 0;
  for (Rel input : inputs) {
    for (ColumnId column : (input.columns() & condition.columns()).list())
      share = std::max(share, 1 / rows_at_origin(metadata, column, input));
  }
  return std::min(share, guessed_box);
}

std::optional<double> from_statistics(const TableColumn& column, Expr condition) {
  const double known = 1 - column.distribution.null_share.value_or(0);
  double equal = 0;
  for (Expr item : std::span(condition.args()).subspan(1)) {
    if (!item.is_null()) equal += share_equal_to(column, *item.as_constant()).value_or(-1);
  }
  if (condition.kind() == ExprKind::in_list || condition.is_call_to("=") || condition.is_call_to("<>")) {
    return equal < 0 ? std::nullopt : std::optional(condition.is_call_to("<>") ? known - equal : equal);
  }
  std::optional<double> below =
      condition[1].is_null() ? std::nullopt : share_below(column, *condition[1].as_constant());
  if (!below) return std::nullopt;
  if (condition.is_call_to("<=") || condition.is_call_to(">")) *below += std::max(equal, 0.0);
  return std::max(least_range, condition.function().name[0] == '<' ? *below : known - *below);
}

void add_sources(Rel rel, std::set<std::string>& sources) {
  if (const auto* scan = rel.as<Scan>()) sources.insert(scan->table->source);
  for (Rel input : rel.inputs()) add_sources(logical(input), sources);
}

std::vector<Ordering> index_orders(const Metadata& metadata, const Scan& scan) {
  std::vector<Ordering> orders;
  for (const Index& index : scan.table->indexes) {
    Ordering order = order_of(index, scan, metadata.columns());
    if (!order.empty() && !contains(orders, order)) orders.push_back(order);
  }
  return orders;
}

class Estimates final : public MetadataProvider {
 public:
  std::optional<double> rows(Metadata& metadata, Rel rel) const override {
    if (const auto* scan = rel.as<Scan>()) return scan->table->rows.value_or(guessed_table_rows);
    if (rel.is<StreamScan>()) return guessed_arrivals;
    if (const auto* values = rel.as<Values>()) return values->rows.size();
    if (const auto* group = rel.as<Aggregate>()) return group_count(metadata, group->keys, group->input);
    if (const auto* group = rel.as<JoinGroup>()) return join_group_rows(metadata, *group);
    if (const auto* limit = rel.as<Limit>()) {
      double after_offset = metadata.rows(limit->input) - static_cast<double>(limit->offset);
      return limit->count ? std::min(after_offset, static_cast<double>(*limit->count)) : after_offset;
    }
    if (const auto* join = rel.as<Join>()) {
      double matches = metadata.rows(join->right) * metadata.selectivity(join->on, rel.inputs());
      return std::max(metadata.rows(join->left) * rows_for_each(join->kind, matches),
                      join->keeps_right() ? metadata.rows(join->right) : 0);
    }
    if (const auto* filter = rel.as<KeyFilter>()) return metadata.rows(filter->input) * filter->share;
    if (const auto* with = rel.as<With>()) return metadata.rows(with->right);
    if (const auto* scan = rel.as<SharedScan>()) return metadata.rows(scan->like);
    if (const auto* recursion = rel.as<Recursion>())
      return metadata.rows(recursion->left) + guessed_rounds * metadata.rows(recursion->right);
    if (const auto* expand = rel.as<Expand>()) return metadata.rows(expand->input) * guessed_set_size;
    if (const auto* lateral = rel.as<Lateral>())
      return metadata.rows(lateral->input) * metadata.rows(lateral->subquery.as_subquery()->rel);
    double sum = 0;
    if (const auto* groupings = rel.as<GroupingSets>()) {
      for (const ColumnSet& set : groupings->sets) sum += group_count(metadata, set, groupings->input);
      return sum;
    }
    for (Rel input : rel.inputs()) sum += metadata.rows(input);
    const Filter* filter = rel.is<Prefilter>() ? rel.as<Prefilter>() : rel.as<Filter>();
    return filter != nullptr ? sum * metadata.selectivity(filter->where, rel.inputs()) : sum;
  }

  std::optional<double> selectivity(Metadata& metadata, Expr condition, std::span<const Rel> inputs) const override {
    if (condition.as_constant() != nullptr) return condition.is_boolean(true) ? 1 : 0;
    if (condition.kind() == ExprKind::conjunction) return metadata.selectivity(Conjuncts(condition), inputs);
    if (condition.kind() == ExprKind::disjunction) {
      double failing = 1;
      for (Expr choice : condition.args()) failing *= 1 - metadata.selectivity(choice, inputs);
      return 1 - failing;
    }
    if (condition.args().empty()) return 0.5;
    if (condition.is_call_to(function_name::negation))
      return std::max(1 - metadata.selectivity(condition[0], inputs), guessed_equality);

    std::optional<ColumnId> subject = condition[0].as_column();
    const TableColumn* origin = subject ? metadata.columns()[*subject].origin : nullptr;
    if (origin != nullptr && tested_column(condition)) {
      if (std::optional<double> share = from_statistics(*origin, condition)) return share;
    }
    // An outer join may have added NULLs, so none in the table does not mean none here.
    double nulls =
        origin != nullptr && origin->distribution.null_share > 0.0 ? *origin->distribution.null_share : guessed_nulls;
    if (condition.is_call_to(function_name::is_null)) return nulls;
    if (condition.is_call_to(function_name::is_not_null)) return 1 - nulls;
    if (condition.is_call_to(function_name::like)) {
      const bool is_known = origin != nullptr && condition[1].as_constant() != nullptr && !condition[1].is_null() &&
                            !condition.can_raise();
      return (is_known ? share_like(*origin, condition[1].as_constant()->get<Text>()) : std::nullopt)
          .value_or(guessed_pattern);
    }

    auto equal = [&] {
      const bool is_against_a_constant = condition[0].columns().empty() || condition[1].columns().empty();
      const double share = equality_selectivity(metadata, condition.columns(), is_against_a_constant, inputs);
      // A function of a column may have far fewer values than the column.
      const bool is_computed = is_against_a_constant && !ordered_column(condition[0]) && !ordered_column(condition[1]);
      return is_computed ? std::max(share, 1 / guessed_distinct_values) : share;
    };
    if (condition.kind() == ExprKind::in_list) return equal() * static_cast<double>(condition.args().size() - 1);
    if (is_equality(condition)) return equal();
    if (is_box_test(condition)) return box_selectivity(metadata, condition, inputs);
    if (condition.is_call_to("<>")) return std::max(1 - equal(), 0.5);
    return condition.is_comparison() ? guessed_range : 0.5;
  }

  std::optional<double> distinct_values(Metadata& metadata, Rel rel, ColumnId column) const override {
    // A test of the column itself drops whole values. Any other is taken to drop some rows of each.
    if (const auto* filter = rel.as<Filter>()) {
      Conjuncts own = filter->where.split([&](Expr test) { return tested_column(test) == column; }).first;
      std::optional<double> before = metadata.distinct_values(filter->input, column);
      if (metadata.equalities(rel).is_constant(column)) return 1;
      return before ? std::optional(std::max(1.0, *before * metadata.selectivity(own, rel.inputs()))) : std::nullopt;
    }
    if (const auto* filter = rel.as<KeyFilter>(); filter != nullptr && filter->reads().contains(column)) {
      std::optional<double> before = metadata.distinct_values(filter->input, column);
      return before ? std::optional(std::max(1.0, *before * filter->share)) : std::nullopt;
    }
    if (const auto* scan = rel.as<SharedScan>()) {
      return metadata.distinct_values(scan->like,
                                      scan->sources[std::ranges::find(scan->outputs, column) - scan->outputs.begin()]);
    }
    if (const auto* project = rel.as<Project>()) {
      auto made = std::ranges::find(project->computed, column, &Assignment::column);
      std::optional<ColumnId> copied = made != project->computed.end() ? ordered_column(made->value) : std::nullopt;
      if (copied) return metadata.distinct_values(project->input, *copied);
    }
    for (Rel input : rel.inputs()) {
      if (input.columns().contains(column)) return metadata.distinct_values(input, column);
    }
    if (metadata.is_unique(rel, ColumnSet::of(column))) return metadata.rows(rel);
    const TableColumn* origin = metadata.columns()[column].origin;
    return origin != nullptr ? origin->distinct_values : std::nullopt;
  }

  std::optional<double> column_bytes(Metadata& metadata, ColumnId column) const override {
    const ColumnInfo& about = metadata.columns()[column];
    double by_type = info(about.type.id).size > 0 ? info(about.type.id).size : guessed_string_bytes;
    return about.origin != nullptr ? about.origin->average_bytes.value_or(by_type) : by_type;
  }

  std::optional<std::vector<Ordering>> orders(Metadata& metadata, Rel rel) const override {
    if (const auto* scan = rel.as<Scan>()) return index_orders(metadata, *scan);
    if (const auto* limit = rel.as<Limit>(); limit != nullptr && !limit->order.empty())
      return std::vector<Ordering>{limit->order};
    if (const auto* window = rel.as<Window>(); window != nullptr && !window->whole_order().empty())
      return std::vector<Ordering>{window->whole_order()};
    std::vector<Ordering> orders;
    for (Rel input : rel.inputs()) {
      for (const Ordering& offered : metadata.orders(input)) {
        Ordering order = metadata.restrict_order(input, offered, rel.columns());
        if (!order.empty() && !contains(orders, order)) orders.push_back(order);
      }
    }
    return orders;
  }

  std::optional<size_t> parallelism(Metadata& /*metadata*/, Rel rel) const override {
    std::set<std::string> sources;
    add_sources(rel, sources);
    return std::max<size_t>(1, sources.size());
  }

  std::optional<Cost> cost(Metadata& metadata, Rel physical, double rows) const override {
    return physical.traits().convention->cost(physical, rows, metadata);
  }

  // Each table has to be read, unless it is under a condition that is never true.
  std::optional<Cost> least_cost(Metadata& metadata, Rel rel) const override {
    if (const auto* scan = rel.as<Scan>()) return scan->table->convention->least_scan_cost(metadata.rows(rel));
    if (const auto* filter = rel.as<Filter>(); filter != nullptr && is_false(filter->where)) return 0;
    Cost sum = 0;
    for (Rel input : rel.inputs()) sum += metadata.least_cost(input);
    return sum;
  }
};

}  // namespace

const MetadataProvider& estimates() {
  static const Estimates instance;
  return instance;
}

}  // namespace tufa
