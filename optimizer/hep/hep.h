#pragma once

#include "core/cancellation.h"
#include "optimizer/rule.h"

// The rule-list planner. It replaces an operator with the first result of the first rule that changes it, and looks at
// no costs, so it is for rewrites that always pay.

namespace tufa {

enum class MatchOrder : uint8_t {
  bottom_up,
  top_down,  // Knows which columns are used above, tells the rules, and prunes the others as it goes.
};
enum class Repeat : uint8_t { once, to_fixed_point };

struct Stage {
  Rules rules;
  MatchOrder order = MatchOrder::bottom_up;
  /// `once` gives each rule one turn at each operator. That suits a rule which would match its own result.
  Repeat repeat = Repeat::to_fixed_point;
};

using Program = std::vector<Stage>;

/// Runs the stages in turn. The result has at least the `wanted` columns.
Rel rewrite(Builder& b, Metadata& metadata, Rel root, const ColumnSet& wanted, const Program& program,
            const Cancellation& cancellation = {});

}  // namespace tufa
