#include "conventions/enumerable/joins.h"

#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/enumerable/join_stream.h"
#include "core/lists.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {
namespace {

Cost holding_cost(const HashJoin& join, Metadata& metadata) {
  return metadata.rows(join.right) * (costs::store_row + costs::store_byte * metadata.row_bytes(join.right.columns()));
}

Cost hash_join_cost(const HashJoin& join, double rows, Metadata& metadata) {
  return holding_cost(join, metadata) + metadata.rows(join.left) * costs::probe_row + rows * costs::evaluate_row;
}

Cost nested_loop_cost(const NestedLoopJoin& join, double /*rows*/, Metadata& metadata) {
  return holding_cost(join, metadata) + metadata.rows(join.left) * metadata.rows(join.right) * costs::evaluate_row;
}

bool reads_only(Expr expr, Rel input) { return !expr.columns().empty() && input.columns().contains(expr.columns()); }

// Keys are computed for all rows, so one that can raise must be the first condition.
void take_keys(HashJoin& join, const Conjuncts& on) {
  for (Expr condition : on) {
    bool may_be_key =
        condition.is_call_to("=") && !condition.is_volatile() && (!condition.can_raise() || condition == on[0]);
    size_t left = may_be_key && reads_only(condition[0], join.left) ? 0 : 1;
    if (may_be_key && reads_only(condition[left], join.left) && reads_only(condition[1 - left], join.right)) {
      join.left_keys.push_back(condition[left]);
      join.right_keys.push_back(condition[1 - left]);
    } else {
      join.residual.push_back(condition);
    }
  }
}

// Either input may be the one that is held. The other's order lasts, unless rows with no match have to be added.
std::vector<Rel> implement_join(Match& match, const Join& logical) {
  std::vector<Rel> plans;
  for (HashJoin join : {HashJoin{logical.left, logical.right, logical.keeps_left(), logical.keeps_right()},
                        HashJoin{logical.right, logical.left, logical.keeps_right(), logical.keeps_left()}}) {
    bool keeps_order =
        logical.kind == JoinKind::inner && join.left.columns().contains(columns_of(match.required.order));
    if (!match.required.order.empty() && !keeps_order) continue;
    take_keys(join, logical.on);
    join.left = match.b.require(join.left, match.required);
    join.right = match.b.require(join.right, match.required.unordered());
    plans.push_back(join.left_keys.empty() ? match.b.make(NestedLoopJoin{join}, match.required)
                                           : match.b.make(join, match.required));
  }
  return plans;
}

}  // namespace

std::string HashJoin::describe(const Columns& names) const {
  std::vector<std::string> conditions;
  for (size_t i = 0; i < left_keys.size(); ++i) {
    conditions.push_back(left_keys[i].to_string(names) + " = " + right_keys[i].to_string(names));
  }
  std::string text = keeps_left && keeps_right ? "full " : keeps_left ? "left " : keeps_right ? "right " : "";
  if (conditions.empty()) return text + (residual.empty() ? "cross" : "on " + residual.to_string(names));
  return text + "on " + join(conditions, " AND ") + (residual.empty() ? "" : ", then " + residual.to_string(names));
}

void add_joins(Enumerable& engine) {
  engine.define<HashJoin, JoinStream>(hash_join_cost);
  engine.define<NestedLoopJoin, JoinStream>(nested_loop_cost);
  engine.add_rule("implement_join", implement_join);
}

}  // namespace tufa
