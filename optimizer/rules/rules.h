#pragma once

#include "optimizer/rule.h"

// The logical rules, a source file for each family.

namespace tufa {

Rules simplify_rules();
/// Turns subqueries into joins.
Rules subquery_rules();
Rules filter_rules();
Rules outer_join_rules();
Rules empty_input_rules();
Rules limit_rules();
Rules union_rules();

// These would match their own results, so they run once.
Rules lateral_guard_rules();
Rules inference_rules();
Rules spatial_rules();
Rules limit_copying_rules();
Rules conditional_sum_rules();
Rules partial_aggregate_rules();
/// Simplifies the subqueries that stay, since a source is sent them as they are.
Rules leftover_subquery_rules();

/// These need to know which columns are used above, so they run top down.
Rules redundancy_rules();

/// Gathers neighbouring joins into groups.
Rules join_group_rules();
/// Gives a group the equalities that its own imply, each of which is one more way to join it.
Rules join_edge_rules();
/// For the memo: the orders in which a group may be joined.
Rules join_order_rules();

}  // namespace tufa
