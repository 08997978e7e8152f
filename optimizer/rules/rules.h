#pragma once

#include "optimizer/rule.h"

// The logical rules, a source file for each family.

namespace tufa {

Rules simplify_rules();
Rules filter_rules();
Rules limit_rules();
Rules union_rules();
/// Gathers neighbouring inner joins into groups.
Rules join_group_rules();
/// For the memo: the orders in which a group may be joined.
Rules join_order_rules();

}  // namespace tufa
