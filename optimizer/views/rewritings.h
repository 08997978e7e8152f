#pragma once

#include "optimizer/views/definition.h"

namespace tufa {

/// A few other forms of the query, each of which reads materializations in place of some of its tables. Those that
/// leave the least to read come first. Their outputs and orders are the query's, though in other columns.
std::vector<Query> rewritings_of(Builder& b, const Query& query, std::span<const Materialization* const> views,
                                 const Cancellation& cancellation);

}  // namespace tufa
