#pragma once

#include "conventions/cluster/engine.h"
#include "optimizer/optimizer.h"
#include "server/engine/table_finder.h"

// When a query is given a cluster as an engine, and what becomes of it if that fails.

namespace tufa {

/// Those that the session's settings let it use.
std::vector<const ClusterConvention*> engines_for(const SessionView& session);

/// Like `optimize`, with those engines on offer. `options` have the rules of the sources that the query names.
Plan optimize_with_engines(Builder& b, const Query& query, OptimizerOptions options, const SessionView& session,
                           std::span<const SourceConvention* const> conventions);

/// For a plan that has failed before its first row: settings that keep the work which failed out of the cluster. Null
/// if the error stands.
std::shared_ptr<const Settings> settings_for_retry(const SessionView& session, const Plan& plan, const SqlError& error);

}  // namespace tufa
