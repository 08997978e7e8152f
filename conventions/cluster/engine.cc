#include "conventions/cluster/engine.h"

#include <set>

#include "conventions/cluster/jdbc_reads.h"
#include "conventions/enumerable/aggregates.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/enumerable/joins.h"
#include "optimizer/algebra/conditions.h"
#include "optimizer/rules/aggregate_steps.h"

namespace tufa {
namespace {

constexpr std::string_view jdbc_rule = "read_by_jdbc";
constexpr std::string_view shared_rows_rule = "upload_shared_rows";

double bytes_to_hold(double rows, const ColumnSet& columns, Metadata& metadata) {
  constexpr double bytes_in_a_hash_table = 24;
  return rows * (metadata.row_bytes(columns) + bytes_in_a_hash_table);
}

double bytes_to_hold(Rel rel, Metadata& metadata) { return bytes_to_hold(metadata.rows(rel), rel.columns(), metadata); }

double bytes_to_group(const Aggregate& group, double groups, Metadata& metadata) {
  const bool holds_values = std::ranges::any_of(group.calls, &AggregateCall::distinct);
  return holds_values ? bytes_to_hold(group.input, metadata) : bytes_to_hold(groups, group.columns(), metadata);
}

/// The least that Tufa would hold for a logical join or aggregate. The largest input of a join can stream.
double least_held(Rel rel, Metadata& metadata) {
  if (const auto* group = rel.as<Aggregate>()) return bytes_to_group(*group, metadata.rows(rel), metadata);
  if (!rel.is<Join>() && !rel.is<JoinGroup>()) return 0;
  std::vector<double> sizes = map_to_vector(rel.inputs(), [&](Rel input) { return bytes_to_hold(input, metadata); });
  std::ranges::sort(sizes, std::greater());
  return sizes.size() > 1 ? sizes[1] : 0;
}

class EngineRules {
 public:
  EngineRules(const ClusterConvention& cluster, LocalRoom room, std::vector<JdbcSource> jdbc_sources)
      : cluster_(cluster), room_(room), jdbc_sources_(std::move(jdbc_sources)) {}

  std::optional<Rel> leave_cluster(Match& match, const Subset& set) const {
    const Rel rel = set.representative;
    if (rel.home() == &cluster_ || !is_wanted_for(match, rel)) return std::nullopt;
    return cluster_.convert(match, rel);
  }

  std::optional<Rel> read_by_jdbc(Match& match, const Subset& set) const {
    constexpr double rows_worth_a_range = 25'000;
    const Rel rel = set.representative;
    const auto* home = dynamic_cast<const SqlConvention*>(rel.home());
    const auto source = std::ranges::find(jdbc_sources_, home != nullptr ? home->source() : "", &JdbcSource::name);
    // Keys are not known until the query runs, and the cluster's reads are settled before.
    if (source == jdbc_sources_.end() || !find_in_source<KeyFilter>(rel).empty()) return std::nullopt;
    std::optional<Import> import = import_of(match, rel);
    if (!import) return std::nullopt;
    const auto most = static_cast<double>(std::min(source->max_connections, cluster_.shape().parallelism));
    const auto wanted = static_cast<size_t>(std::min(most, match.metadata.rows(rel) / rows_worth_a_range));
    import->endpoint = source->endpoint;
    import->ranges = std::max<size_t>(1, key_ranges(rel, match.b.columns(), wanted).size());
    return match.b.implement(*import, match.required, {home});
  }

  template <bool reads_shared_rows>
  std::optional<Rel> upload(Match& match, const Subset& set) const {
    const Rel rel = set.representative;
    const std::optional<Import> import = import_of(match, rel);
    if (!import || Dependencies::of(rel).shared_rows.empty() == reads_shared_rows) return std::nullopt;
    if (rel.home() == &cluster_ && cluster_.can_run(match.b, rel)) return std::nullopt;
    const auto limit = static_cast<double>(cluster_.shape().upload_limit);
    if (!room_.is_avoided && match.metadata.rows(rel) * match.metadata.row_bytes(rel.columns()) > limit)
      return std::nullopt;
    return match.b.implement(*import, match.required, {&enumerable()});
  }

  // Tufa divides, since a quotient has no one scale.
  std::optional<Rel> divide_after(Match& match, const Aggregate& group) const {
    if (!is_wanted_for(match, match.b.make(group))) return std::nullopt;
    const std::optional<Rel> split = with_averages_split(match.b, group);
    if (!split || cluster_.obstacle_to(match.b, split->inputs()[0])) return std::nullopt;
    return implement_as_it_is(match, *split->as<Project>());
  }

  // One condition that the cluster has no form of need not keep an inner join out of it.
  std::optional<Rel> filter_after(Match& match, const Join& join) const {
    const Rel rel = match.b.make(join);
    if (join.kind != JoinKind::inner || !is_wanted_for(match, rel)) return std::nullopt;
    const Translator translator = cluster_.translator(match.b).over(rel);
    const auto [sent, kept] = join.on.split([&](Expr condition) { return translator.is_exact(condition); });
    if (kept.empty() || std::ranges::none_of(sent, is_equality)) return std::nullopt;
    return implement_as_it_is(match, Filter{match.b.join(join.left, join.right, join.kind, sent), kept});
  }

 private:
  bool is_wanted_for(Match& match, Rel rel) const {
    rel = logical(rel);
    if (rel.home() == &cluster_) return true;
    if (std::ranges::any_of(rel.inputs(), [&](Rel input) { return is_wanted_for(match, input); })) return true;
    const double held = least_held(rel, match.metadata);
    if (room_.is_avoided) return held > 0;
    return held > room_.bytes_in_memory() && (rel.home() == nullptr || !rel.home()->can_run(match.b, rel));
  }

  // A cluster's statement runs once, so its inputs must be the same whenever they are asked for.
  static std::optional<Import> import_of(Match& match, Rel rel) {
    if (match.required != match.required.unordered()) return std::nullopt;
    const Dependencies needs = Dependencies::of(rel);
    if (needs.is_volatile || !needs.parameters.empty()) return std::nullopt;
    Import import{{rel, rel.columns(), match.b.environment().zone.is_utc()}};
    KnownDigits known(match.b.columns());
    known.learn(rel);
    for (ColumnId id : rel.columns().list()) {
      const Type type = match.b.columns()[id].type;
      if (!Carried::is_possible(type)) return std::nullopt;
      const std::optional<Digits> digits = type.id == TypeId::numeric ? known.of(id) : std::nullopt;
      if (digits && digits->fits_fixed_size()) import.digits.emplace(id, *digits);
    }
    return import;
  }

  const ClusterConvention& cluster_;
  LocalRoom room_;
  std::vector<JdbcSource> jdbc_sources_;
};

class LocalCosts final : public MetadataProvider {
 public:
  explicit LocalCosts(LocalRoom room) : room_(room) {}

  std::optional<Cost> cost(Metadata& metadata, Rel physical, double rows) const override {
    const Convention& place = *physical.traits().convention;
    // A source that sorts for a merge join would only spill in Tufa's stead.
    const bool is_sort_in_source = physical.is<Sort>() && dynamic_cast<const ClusterConvention*>(&place) == nullptr;
    if (&place != &enumerable() && !is_sort_in_source) return std::nullopt;
    const bool holds_an_input = physical.is<HashJoin>() || physical.is<NestedLoopJoin>();
    const bool is_join = holds_an_input || physical.is<MergeJoin>();
    const bool is_aggregate = physical.is<HashAggregate>() || physical.is<StreamAggregate>();
    const double held = holds_an_input || physical.is<Sort>() ? bytes_to_hold(physical.inputs().back(), metadata)
                        : physical.is<HashAggregate>() ? bytes_to_group(*physical.as<HashAggregate>(), rows, metadata)
                                                       : 0;
    Cost cost = place.cost(physical, rows, metadata);
    if (room_.is_avoided && (is_join || is_aggregate)) cost += costs::last_resort;
    if (held <= room_.bytes_in_memory()) return cost;
    double spilled = 0;
    for (Rel input : physical.inputs()) spilled += bytes_to_hold(input, metadata);
    return cost + spilled * costs::spill_byte +
           (&place == &enumerable() && spilled > room_.spill_limit ? costs::last_resort : 0);
  }

 private:
  LocalRoom room_;
};

/// What a whole plan asks of clusters and their sources.
struct Demands {
  explicit Demands(const Plan& plan) {
    add(plan.rel, false);
    for (const SubqueryPlan& each : plan.subqueries) add(each.rel, true);
  }

  void add(Rel rel, bool is_repeated) {
    if (rel.is<Converter>()) read_by_tufa.insert(source_convention(*rel.inputs()[0].traits().convention).source());
    if (const auto* import = rel.as<Import>()) {
      has_imports = true;
      if (import->endpoint != nullptr) ++jdbc_reads[source_convention(*import->input.traits().convention).source()];
      repeats_shared_rows |= is_repeated && !Dependencies::of(rel).shared_rows.empty();
    }
    for (size_t i = 0; i < rel.inputs().size(); ++i)
      add(rel.inputs()[i], is_repeated || (rel.is<Recursion>() && i == 1));
  }

  bool has_imports = false;
  bool repeats_shared_rows = false;
  std::set<std::string> read_by_tufa;
  std::map<std::string, size_t> jdbc_reads;
};

}  // namespace

Rules engine_rules(const ClusterConvention& cluster, LocalRoom room, std::vector<JdbcSource> jdbc_sources) {
  const auto rules = std::make_shared<const EngineRules>(cluster, room, std::move(jdbc_sources));
  auto bound = [&]<class Op>(std::optional<Rel> (EngineRules::*body)(Match&, const Op&) const) {
    return [rules, body](Match& match, const Op& op) { return (*rules.*body)(match, op); };
  };
  return {
      rule("leave_cluster", bound(&EngineRules::leave_cluster), &enumerable()),
      rule("divide_after_cluster", bound(&EngineRules::divide_after), &enumerable()),
      rule("filter_after_cluster", bound(&EngineRules::filter_after), &enumerable()),
      rule(jdbc_rule, bound(&EngineRules::read_by_jdbc), &cluster),
      rule("upload_rows", bound(&EngineRules::upload<false>), &cluster),
      rule(shared_rows_rule, bound(&EngineRules::upload<true>), &cluster),
  };
}

std::shared_ptr<const MetadataProvider> local_costs(LocalRoom room) { return std::make_shared<LocalCosts>(room); }

// A cluster may make all its reads of a source at once, so each needs a connection.
std::optional<std::string_view> rule_to_give_up(const Plan& plan, const std::vector<JdbcSource>& jdbc_sources) {
  Demands demands(plan);
  if (demands.repeats_shared_rows) return shared_rows_rule;
  for (const JdbcSource& source : jdbc_sources) {
    if (demands.jdbc_reads[source.name] + demands.read_by_tufa.count(source.name) > source.max_connections)
      return jdbc_rule;
  }
  return std::nullopt;
}

bool has_imports(const Plan& plan) { return Demands(plan).has_imports; }

}  // namespace tufa
