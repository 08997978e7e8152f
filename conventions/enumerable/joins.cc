#include "conventions/enumerable/joins.h"

#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/enumerable/hash_join_stream.h"
#include "conventions/enumerable/key_filters.h"
#include "conventions/enumerable/rtree_join_stream.h"
#include "conventions/enumerable/shipped_keys.h"
#include "core/lists.h"
#include "optimizer/algebra/conditions.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {
namespace {

Cost holding_cost(const PhysicalJoin& join, Metadata& metadata) {
  return metadata.rows(join.right) * (costs::store_row + costs::store_byte * metadata.row_bytes(join.right.columns()));
}

Cost hash_join_cost(const HashJoin& join, double rows, Metadata& metadata) {
  const double keys = join.shipped.empty() ? 0 : std::min<double>(metadata.rows(join.right), ShippedKeys::most_planned);
  return holding_cost(join, metadata) + keys * costs::ship_key + metadata.rows(join.left) * costs::probe_row +
         rows * costs::evaluate_row;
}

// Always more than by hash, however few rows are expected, since a wrong estimate would cost so much more here.
Cost nested_loop_cost(const NestedLoopJoin& join, double rows, Metadata& metadata) {
  return hash_join_cost({join}, rows, metadata) +
         metadata.rows(join.left) * metadata.rows(join.right) * costs::evaluate_row;
}

// Between those two, so that an equality is preferred, and no estimate can make a loop look cheaper.
Cost rtree_join_cost(const RTreeJoin& join, double rows, Metadata& metadata) {
  return hash_join_cost({join}, rows, metadata) + metadata.rows(join.left) * costs::pass_row;
}

// Two reads of one source take turns on its connection, so one of them is held after all.
Cost merge_join_cost(const MergeJoin& join, double rows, Metadata& metadata) {
  bool shares_a_source = join.left.home() != nullptr && join.left.home() == join.right.home();
  Cost merging = (metadata.rows(join.left) + metadata.rows(join.right)) * costs::compare_rows;
  return merging + rows * costs::evaluate_row + (shares_a_source ? holding_cost(join, metadata) : 0);
}

/// The join as it is written, and with its inputs swapped, since either may be the one that is held.
std::array<PhysicalJoin, 2> both_ways(const Join& join) {
  Alone left = join.kind == JoinKind::semi ? Alone::matched : join.keeps_left() ? Alone::unmatched : Alone::none;
  Alone right = join.keeps_right() ? Alone::unmatched : Alone::none;
  return {{{join.left, join.right, join.gives_pairs(), left, right, {}, {}, {}, join.on},
           {join.right, join.left, join.gives_pairs(), right, left, {}, {}, {}, join.on}}};
}

/// Makes keys of the equalities between the two sides. Returns whether there are any.
bool take_keys(PhysicalJoin& join, bool (*is_usable)(Expr)) {
  const Conjuncts on = std::exchange(join.residual, {});
  for (Expr condition : on) {
    // Keys are computed for all rows, so one that can raise must be the first condition.
    bool may_be_key = is_equality(condition) && is_usable(condition) && (!condition.can_raise() || condition == on[0]);
    size_t left = may_be_key && reads_only(condition[0], join.left) ? 0 : 1;
    if (may_be_key && reads_only(condition[left], join.left) && reads_only(condition[1 - left], join.right)) {
      if (!condition.is_call_to("=")) join.null_matching_keys.push_back(join.left_keys.size());
      join.left_keys.push_back(condition[left]);
      join.right_keys.push_back(condition[1 - left]);
    } else {
      join.residual.push_back(condition);
    }
  }
  return !join.left_keys.empty();
}

/// Makes the key of the first && between the two sides. Returns whether there is one.
bool take_boxes(PhysicalJoin& join) {
  for (const Expr condition : join.residual) {
    if (!is_box_test(condition) || condition.is_volatile() || (condition.can_raise() && condition != join.residual[0]))
      continue;
    const size_t left = reads_only(condition[0], join.left) ? 0 : 1;
    if (!reads_only(condition[left], join.left) || !reads_only(condition[1 - left], join.right)) continue;
    join.left_keys = {condition[left]};
    join.right_keys = {condition[1 - left]};
    std::erase(join.residual, condition);
    return true;
  }
  return false;
}

/// Rows that are given alone come after the pairs of their batch, or at the very end.
bool keeps_left_order(const PhysicalJoin& join) {
  return join.right_alone == Alone::none && (join.left_alone == Alone::none || !join.gives_pairs);
}

template <class Method>
std::optional<Rel> keep_left_order(Match& match, const Method& join) {
  if (!keeps_left_order(join) || !join.left.columns().contains(columns_of(match.required.order))) return std::nullopt;
  Method ordered = join;
  ordered.left = match.b.require(join.left, match.required);
  return match.b.make(ordered, match.required);
}

// With an equality or with boxes it is a last resort, and not worth a variant for each order.
std::optional<Rel> loop_in_order(Match& match, const NestedLoopJoin& join) {
  return std::ranges::any_of(join.residual, [](Expr each) { return equated_columns(each) || is_box_test(each); })
             ? std::nullopt
             : keep_left_order(match, join);
}

std::vector<Rel> hash_join(Match& match, const Join& logical) {
  std::vector<Rel> plans;
  for (PhysicalJoin& join : both_ways(logical)) {
    if (take_keys(join, [](Expr equality) { return !equality.is_volatile(); }))
      plans.push_back(match.b.implement(HashJoin{join}, match.required, match.required));
  }
  return plans;
}

std::vector<Rel> rtree_join(Match& match, const Join& logical) {
  std::vector<Rel> plans;
  if (std::ranges::none_of(logical.on, is_box_test)) return plans;
  for (PhysicalJoin& join : both_ways(logical)) {
    if (take_boxes(join)) plans.push_back(match.b.implement(RTreeJoin{join}, match.required, match.required));
  }
  return plans;
}

std::vector<Rel> nested_loop_join(Match& match, const Join& logical) {
  return map_to_vector(both_ways(logical), [&](const PhysicalJoin& join) {
    return match.b.implement(NestedLoopJoin{join}, match.required, match.required);
  });
}

// The right input is read first, and the left one's source is asked only for the rows that can match.
std::vector<Rel> ship_keys(Match& match, const Join& logical) {
  std::vector<Rel> plans;

  for (PhysicalJoin& join : both_ways(logical)) {
    if (!add_key_filters(match, join)) continue;
    if (const Rel rel = match.b.make(logical); rel.home() != nullptr && rel.home()->can_run(match.b, rel)) break;
    const bool has_keys = take_keys(join, [](Expr equality) { return !equality.is_volatile(); });
    plans.push_back(has_keys           ? match.b.implement(HashJoin{join}, match.required, match.required)
                    : take_boxes(join) ? match.b.implement(RTreeJoin{join}, match.required, match.required)
                                       : match.b.implement(NestedLoopJoin{join}, match.required, match.required));
  }
  return plans;
}

// The keys may be compared in any order and direction, so they start as the required order does, by either side's
// columns. If all of them are used and more is asked of the left input's columns, that is passed down too.
std::optional<Rel> merge_in_order(Match& match, const MergeJoin& join) {
  const Equalities& on_the_left = match.metadata.equalities(join.left);
  const Equalities& on_the_right = match.metadata.equalities(join.right);
  MergeJoin merge = join;
  merge.key_order.clear();
  std::span rest(match.required.order);
  for (size_t placed = 0; placed < merge.left_keys.size(); ++placed) {
    SortKey how{};
    for (size_t i = placed; i < merge.left_keys.size() && !rest.empty(); ++i) {
      if (on_the_left.leader(*ordered_column(merge.left_keys[i])) != on_the_left.leader(rest[0].column) &&
          on_the_right.leader(*ordered_column(merge.right_keys[i])) != on_the_right.leader(rest[0].column)) {
        continue;
      }
      std::swap(merge.left_keys[placed], merge.left_keys[i]);
      std::swap(merge.right_keys[placed], merge.right_keys[i]);
      how = std::exchange(rest, rest.subspan(1))[0];
      break;
    }
    if (placed == 0 && !rest.empty() && rest.size() == match.required.order.size()) return std::nullopt;
    merge.key_order.push_back({*ordered_column(merge.left_keys[placed]), how.descending, how.nulls_first});
  }

  Traits left = match.required.ordered_by(merge.key_order);
  Traits right = left;
  for (size_t i = 0; i < right.order.size(); ++i) right.order[i].column = *ordered_column(merge.right_keys[i]);
  if (Ordering more(rest.begin(), rest.end()); keeps_left_order(join) && join.left.columns().contains(columns_of(more)))
    append_all(left.order, more);
  merge.left = match.b.require(join.left, left);
  merge.right = match.b.require(join.right, right);
  return match.b.make(merge, keeps_left_order(join) ? left : left.unordered());
}

std::vector<Rel> merge_join(Match& match, const Join& logical) {
  std::vector<Rel> plans;
  for (PhysicalJoin& join : both_ways(logical)) {
    if (join.right_alone == Alone::none &&
        take_keys(join, [](Expr equality) { return equated_columns(equality).has_value(); })) {
      plans.push_back(*merge_in_order(match, {join}));
    }
  }
  return plans;
}

}  // namespace

ColumnSet PhysicalJoin::columns() const {
  if (gives_pairs) return left.columns() | right.columns();
  return (left_alone != Alone::none ? left : right).columns();
}

std::string PhysicalJoin::describe(const Columns& names, const char* key_operator) const {
  std::string kind = left_alone != Alone::none    ? (right_alone != Alone::none ? "full "
                                                     : gives_pairs              ? "left "
                                                                                : "")
                     : right_alone != Alone::none ? "right "
                                                  : "";
  if (!gives_pairs) kind += left_alone == Alone::matched || right_alone == Alone::matched ? "semi " : "anti ";
  std::vector<std::string> keys;
  keys.reserve(left_keys.size());
  for (size_t i = 0; i < left_keys.size(); ++i)
    keys.push_back(left_keys[i].to_string(names) +
                   (contains(null_matching_keys, i) ? " IS NOT DISTINCT FROM " : key_operator) +
                   right_keys[i].to_string(names));
  if (keys.empty()) return kind + (residual.empty() ? "cross" : "on " + residual.to_string(names));
  return kind + "on " + join(keys, " AND ") + (residual.empty() ? "" : ", then " + residual.to_string(names));
}

void add_joins(Enumerable& engine) {
  engine.define<HashJoin, HashJoinStream>(hash_join_cost, {keep_left_order<HashJoin>});
  engine.define<NestedLoopJoin, HashJoinStream>(nested_loop_cost, {loop_in_order});
  engine.define<MergeJoin, MergeJoinStream>(merge_join_cost, {merge_in_order, Derivation::both});
  engine.define<RTreeJoin, RTreeJoinStream>(rtree_join_cost);
  engine.add_rule("hash_join", hash_join);
  engine.add_rule("merge_join", merge_join);
  engine.add_rule("nested_loop_join", nested_loop_join);
  engine.add_rule("rtree_join", rtree_join);
  engine.add_rule("ship_keys", ship_keys);
}

}  // namespace tufa
