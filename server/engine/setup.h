#pragma once

#include "adapters/source.h"
#include "server/catalog/directory.h"
#include "server/engine/config.h"
#include "server/engine/plan_cache.h"
#include "server/views/materialized_view.h"

namespace tufa {

/// What one reading of the configuration sets up. A statement keeps the one that it began under, so a reload disturbs
/// none. All threads share it.
class Setup {
 public:
  /// It takes over those of `before`'s sources that are configured as they were, with their connections and catalogs,
  /// and likewise its materialized views.
  Setup(Config config, std::span<const AdapterKind> kinds, size_t bytes_for_plans, const Setup* before);

  const Config& config() const { return config_; }
  /// Counts up from 1.
  uint64_t number() const { return number_; }
  TimestampTz made() const { return made_; }

  /// In the order of the configuration.
  const std::vector<std::shared_ptr<Source>>& sources() const { return sources_; }
  std::vector<std::string> source_names(const Grants& grants = Grants::everything()) const;
  /// By its exact name. Throws SQLSTATE 3F000 if there is none.
  Source& source(std::string_view name) const;
  const std::vector<View>& views() const { return config_.views; }
  const std::string& views_schema() const { return views_schema_; }
  /// Lattices too.
  const std::vector<std::shared_ptr<MaterializedView>>& materialized_views() const { return materialized_views_; }
  /// Throws SQLSTATE 42P01 if there is none.
  MaterializedView& materialized_view(const Identifier& name) const;
  /// See `with_native_tests`. It is the same query unless a source asks for that.
  Query with_tests_of_sources(Builder& b, Query query) const;
  Users& users() { return users_; }
  PlanCache& plans() { return plans_; }
  SchemaCache& schemas() { return schemas_; }

 private:
  Config config_;
  const uint64_t number_;
  const TimestampTz made_ = current_instant();
  std::vector<std::shared_ptr<Source>> sources_;
  std::vector<std::shared_ptr<MaterializedView>> materialized_views_;
  const std::string views_schema_;
  Users users_;
  PlanCache plans_;  // These two point into the sources and the users.
  SchemaCache schemas_;
};

}  // namespace tufa
