#include <bit>

#include "core/lists.h"
#include "optimizer/metadata/metadata.h"
#include "optimizer/rules/rules.h"

namespace tufa {
namespace {

/// Some of a group's inputs, a bit for each.
using Members = uint64_t;
constexpr size_t max_group_size = 63;
/// A group of n inputs has up to 3^n ways to split, so larger ones are joined greedily.
constexpr size_t max_exhaustive_size = 8;

// How often a volatile condition is evaluated depends on the order, so its join stays as it is written.
std::optional<Rel> group_joins(Builder& b, const Join& join) {
  if (join.kind != JoinKind::inner || std::ranges::any_of(join.on, &Expr::is_volatile)) return std::nullopt;
  JoinGroup group;
  for (Rel input : {join.left, join.right}) {
    const auto* nested = input.as<JoinGroup>();
    if (nested != nullptr && group.inputs.size() + nested->inputs.size() < max_group_size) {
      append_all(group.inputs, nested->inputs);
      group.on = group.on.followed_by(nested->on);
    } else {
      group.inputs.push_back(input);
    }
  }
  group.on = group.on.followed_by(join.on);
  return b.make(group);
}

/// A group's inputs as nodes, and its conditions as the edges between them.
class JoinGraph {
 public:
  JoinGraph(Builder& b, const JoinGroup& group) : b_(b), inputs_(group.inputs) {
    Members needed_so_far = 0;
    for (Expr condition : group.on) {
      Members reads = 0;
      for (size_t i = 0; i < inputs_.size(); ++i) {
        if (inputs_[i].columns().intersects(condition.columns())) reads |= Members{1} << i;
      }
      needed_so_far |= reads;
      edges_.push_back({condition, reads, condition.can_raise() ? needed_so_far : reads});
    }
  }

  Members all() const { return (Members{1} << inputs_.size()) - 1; }

  /// Whether joining the two is no cross product.
  bool are_linked(Members left, Members right) const {
    return std::ranges::any_of(edges_, [&](const Edge& edge) {
      return edge.fits(left | right) && (edge.reads & left) != 0 && (edge.reads & right) != 0;
    });
  }

  /// The join of `members` as a group. The memo recognises it, whichever split it comes from.
  Rel group_of(Members members) const {
    if (std::has_single_bit(members)) return inputs_[std::countr_zero(members)];
    JoinGroup group;
    for (Members rest = members; rest != 0; rest &= rest - 1) group.inputs.push_back(inputs_[std::countr_zero(rest)]);
    for (const Edge& edge : edges_) {
      if (edge.fits(members)) group.on.push_back(edge.condition);
    }
    return b_.make(group);
  }

  /// The conditions that neither side could test alone.
  Conjuncts conditions_between(Members left, Members right) const {
    Conjuncts on;
    for (const Edge& edge : edges_) {
      if (edge.fits(left | right) && !edge.fits(left) && !edge.fits(right)) on.push_back(edge.condition);
    }
    return on;
  }

 private:
  struct Edge {
    Expr condition;
    Members reads;
    Members needs;  // One that can raise also waits for the inputs of all conditions before it.

    bool fits(Members members) const { return (needs & ~members) == 0 && !std::has_single_bit(members); }
  };

  Builder& b_;
  std::vector<Rel> inputs_;
  std::vector<Edge> edges_;
};

/// Each way to make the group from two parts, with no cross product in it or in them. The parts are groups again.
std::vector<Rel> connected_splits(Builder& b, const JoinGraph& graph) {
  std::vector<Rel> joins;
  std::vector<bool> connected(graph.all() + 1);
  for (Members members = 1; members <= graph.all(); ++members) {
    connected[members] = std::has_single_bit(members);
    for (Members left = (members - 1) & members; left != 0; left = (left - 1) & members) {
      Members right = members & ~left;
      if (left > right || !connected[left] || !connected[right] || !graph.are_linked(left, right)) continue;
      connected[members] = true;
      if (members != graph.all()) break;
      joins.push_back(
          b.join(graph.group_of(left), graph.group_of(right), JoinKind::inner, graph.conditions_between(left, right)));
    }
  }
  return joins;
}

/// Again and again, joins the two linked parts with the smallest result. Cross products come last.
Rel greedy_join(Match& match, const JoinGraph& graph) {
  struct Part {
    Members members;
    Rel rel;
  };
  std::vector<Part> parts;
  for (Members one = 1; one < graph.all(); one <<= 1) parts.push_back({one, graph.group_of(one)});

  while (parts.size() > 1) {
    std::optional<std::tuple<bool, double, size_t, size_t>> best;
    for (size_t j = 1; j < parts.size(); ++j) {
      for (size_t i = 0; i < j; ++i) {
        std::array inputs{parts[i].rel, parts[j].rel};
        bool linked = graph.are_linked(parts[i].members, parts[j].members);
        double rows = match.metadata.rows(inputs[0]) * match.metadata.rows(inputs[1]);
        if (linked)
          rows *= match.metadata.selectivity(graph.conditions_between(parts[i].members, parts[j].members), inputs);
        if (std::tuple candidate(!linked, rows, i, j); !best || candidate < *best) best = candidate;
      }
    }
    Part& left = parts[std::get<2>(*best)];
    auto right = parts.begin() + static_cast<int>(std::get<3>(*best));
    Conjuncts on = graph.conditions_between(left.members, right->members);
    left = {left.members | right->members, match.b.join(left.rel, right->rel, JoinKind::inner, on)};
    parts.erase(right);
  }
  return parts[0].rel;
}

std::vector<Rel> order_joins(Match& match, const JoinGroup& group) {
  JoinGraph graph(match.b, group);
  std::vector<Rel> joins;
  if (group.inputs.size() <= max_exhaustive_size) joins = connected_splits(match.b, graph);
  if (joins.empty()) joins.push_back(greedy_join(match, graph));
  return joins;
}

}  // namespace

Rules join_group_rules() { return {rule("group_joins", group_joins)}; }

Rules join_order_rules() { return {rule("order_joins", order_joins)}; }

}  // namespace tufa
