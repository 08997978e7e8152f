#pragma once

#include <atomic>
#include <deque>

#include "adapters/source.h"
#include "core/memory.h"
#include "optimizer/optimizer.h"
#include "server/catalog/directory.h"
#include "server/engine/backends.h"
#include "server/engine/config.h"
#include "server/engine/plan_cache.h"

namespace tufa {

/// What all sessions share. Making it connects to nothing.
class Engine {
 public:
  /// Each query is planned with `extensions`, to which the conventions' rules and the session's settings are added.
  Engine(const Config& config, std::span<const AdapterKind> kinds, OptimizerOptions extensions = {});

  /// With Enumerable's rules, but not yet those of any source.
  const OptimizerOptions& optimizer_options() const { return optimizer_options_; }

  const std::vector<AdapterKind>& adapter_kinds() const { return kinds_; }
  /// In the order of the configuration.
  std::deque<Source>& sources() { return sources_; }
  std::vector<std::string> source_names(const Grants& grants = Grants::everything()) const;
  /// By its exact name, which must exist.
  Source& source(const std::string& name);
  /// Of all that a query might use, sorted.
  std::vector<std::string> rule_names() const;
  const std::shared_ptr<MemoryPool>& memory() const { return memory_; }
  PlanCache& plans() { return plans_; }
  const std::vector<View>& views() const { return views_; }
  const std::string& views_schema() const { return views_schema_; }
  Users& users() { return users_; }
  const ClientLimits& limits() const { return limits_; }
  Backends& backends() { return backends_; }
  Directory& directory() { return directory_; }
  TimestampTz began() const { return began_; }
  /// Counts up from 1.
  uint64_t next_query_id() { return ++query_count_; }

 private:
  std::vector<AdapterKind> kinds_;
  OptimizerOptions optimizer_options_;
  std::deque<Source> sources_;
  std::vector<View> views_;
  std::string views_schema_;
  std::shared_ptr<MemoryPool> memory_;
  PlanCache plans_;
  Users users_;
  ClientLimits limits_;
  Backends backends_;
  Directory directory_;
  TimestampTz began_ = current_instant();
  std::atomic<uint64_t> query_count_ = 0;
};

}  // namespace tufa
