#pragma once

#include "conventions/cluster/cluster_convention.h"
#include "optimizer/metadata/metadata.h"
#include "optimizer/plan.h"

// A cluster as an engine, for the joins and aggregates that are too large for Tufa.

namespace tufa {

/// What Tufa has for its own operators.
struct LocalRoom {
  /// What one operator can hold before it spills.
  double bytes_in_memory() const { return memory_limit / 2; }

  double memory_limit = 0;
  double spill_limit = 0;
  bool is_avoided = false;  // Then it gets only the joins and aggregates that nothing else can run.
};

/// A source that a cluster may read for itself.
struct JdbcSource {
  std::string name;
  const JdbcEndpoint* endpoint;
  size_t max_connections;
};

/// The converters into the cluster and out of it. Its pushdown rules are needed too.
Rules engine_rules(const ClusterConvention& cluster, LocalRoom room, std::vector<JdbcSource> jdbc_sources);
/// Adds to the cost of Tufa's operators what it takes to spill.
std::shared_ptr<const MetadataProvider> local_costs(LocalRoom room);

/// Some limits hold for a whole plan, which a search does not see. If it breaks one: the rule to search again without.
std::optional<std::string_view> rule_to_give_up(const Plan& plan, const std::vector<JdbcSource>& jdbc_sources);
/// Whether it gives a cluster the rows of another source.
bool has_imports(const Plan& plan);

}  // namespace tufa
