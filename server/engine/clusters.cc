#include "server/engine/clusters.h"

#include "conventions/enumerable/enumerable.h"
#include "server/catalog/system_tables.h"
#include "server/engine/engine.h"

namespace tufa {
namespace {

const ClusterConvention* as_cluster(const Source& source) {
  return dynamic_cast<const ClusterConvention*>(&source.convention());
}

std::vector<JdbcSource> shared_with(const ClusterConvention& cluster, const Setup& setup) {
  std::vector<JdbcSource> shared;
  for (const std::shared_ptr<Source>& source : setup.sources()) {
    if (contains(source->config().share_login_with, cluster.source()))
      shared.push_back({source->name(), source->adapter().jdbc_endpoint(), source->config().max_connections});
  }
  return shared;
}

}  // namespace

std::vector<const ClusterConvention*> engines_for(const SessionView& session) {
  std::vector<const ClusterConvention*> engines;
  if (session.settings->engine == EngineChoice::local || !session.settings->pushdown) return engines;
  for (const std::shared_ptr<Source>& source : session.setup->sources()) {
    const ClusterConvention* cluster = as_cluster(*source);
    if (cluster != nullptr && cluster->shape().is_engine) engines.push_back(cluster);
  }
  return engines;
}

Plan optimize_with_engines(Builder& b, const Query& query, OptimizerOptions options, const SessionView& session,
                           std::span<const SourceConvention* const> conventions) {
  const bool is_forced = session.settings->engine == EngineChoice::cluster && session.settings->pushdown;
  const std::vector<const ClusterConvention*> engines = engines_for(session);
  const bool reads_a_source =
      std::ranges::any_of(conventions, [](const auto* each) { return each != &system_convention(); });
  if ((engines.empty() && !is_forced) || !reads_a_source) return optimize(b, query, enumerable(), options);
  if (engines.empty()) {
    throw SqlError(sqlstate::not_in_prerequisite_state, "tufa.engine is spark, but no source is a Spark engine")
        .with_hint("Add a source with a spark: URL, or RESET tufa.engine.");
  }

  const MemoryPool& memory = *session.engine.memory();
  const LocalRoom room{static_cast<double>(memory.limit()), static_cast<double>(memory.spill_limit()), is_forced};
  std::vector<JdbcSource> all_shared;
  for (const ClusterConvention* cluster : engines) {
    const std::vector<JdbcSource> shared = shared_with(*cluster, *session.setup);
    if (!contains(conventions, cluster)) append_all(options.rules, cluster->pushdown_rules());
    append_all(options.rules, engine_rules(*cluster, room, shared));
    append_all(all_shared, shared);
  }
  options.providers.push_back(local_costs(room));
  if (is_forced) options.disabled_rules.emplace_back(ShipmentFailed::rule);
  while (true) {
    Plan plan = optimize(b, query, enumerable(), options);
    const std::optional<std::string_view> rule = rule_to_give_up(plan, all_shared);
    if (!rule) return plan;
    options.disabled_rules.emplace_back(*rule);
  }
}

std::shared_ptr<const Settings> settings_for_retry(const SessionView& session, const Plan& plan,
                                                   const SqlError& error) {
  if (error.source.empty() || error.state == sqlstate::query_canceled || !session.settings->pushdown ||
      as_cluster(session.setup->source(error.source)) == nullptr)
    return nullptr;
  // A cluster lacks some values, such as decimals of over 38 digits. A run without it gives the rows, or the true
  // error.
  const bool is_engine = has_imports(plan);
  const bool may_be_of_a_value = is_engine ? error.state.error_class() == sqlstate::data_exception.error_class()
                                           : error.state == sqlstate::numeric_out_of_range;
  const bool was_unasked = is_engine && session.settings->engine == EngineChoice::automatic;
  if (!may_be_of_a_value && !was_unasked) return nullptr;
  write_log(LogLevel::warning, "a query runs again without its cluster", {{"error", error.message}});
  auto settings = std::make_shared<Settings>(*session.settings);
  is_engine ? settings->set("tufa.engine", "local") : settings->set("tufa.pushdown", "off");
  return settings;
}

}  // namespace tufa
