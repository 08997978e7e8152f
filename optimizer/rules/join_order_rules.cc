#include "core/lists.h"
#include "optimizer/algebra/conditions.h"
#include "optimizer/metadata/metadata.h"
#include "optimizer/rules/join_graph.h"
#include "optimizer/rules/rules.h"
#include "optimizer/rules/simplify.h"

namespace tufa {
namespace {

using Members = JoinGraph::Members;

constexpr size_t max_exhaustive_inputs = 12;

// A chain of 12 inputs has 286 splits, a star 11,264, and a clique 261,625. Past the first thousand or so, the search
// must not cost more than reading the tables does: it could never earn that back.
size_t affordable_splits(double table_rows) {
  constexpr double rows_read_while_searching_a_split = 5000;
  return static_cast<size_t>(std::clamp(table_rows / rows_read_while_searching_a_split, 1'200.0, 12'000.0));
}

void add_to(JoinGroup& group, Rel input) {
  const auto* nested = input.as<JoinGroup>();
  if (nested == nullptr || group.inputs.size() + nested->inputs.size() >= JoinGraph::max_size) {
    group.inputs.push_back(input);
    group.roles.emplace_back();
    return;
  }
  append_all(group.inputs, nested->inputs);
  append_all(group.roles, nested->roles);
  group.where = group.where.followed_by(nested->where);
}

// A join stays as it is written if its place matters: a full join, one whose condition is volatile, and an outer, semi
// or anti join whose condition can raise or has no left column to hang on.
std::optional<Rel> group_joins(Builder& b, const Join& join) {
  if (join.keeps_right() || std::ranges::any_of(join.on, &Expr::is_volatile)) return std::nullopt;
  JoinGroup group;
  add_to(group, join.left);
  if (join.kind == JoinKind::inner) {
    add_to(group, join.right);
    group.where = group.where.followed_by(join.on);
  } else {
    if (std::ranges::any_of(join.on, &Expr::can_raise) || !join.left.columns().intersects(columns_of(join.on)))
      return std::nullopt;
    group.inputs.push_back(join.right);
    group.roles.push_back({join.kind, join.on});
  }
  return b.make(group);
}

std::optional<Rel> group_filter(Builder& b, const Filter& filter, const JoinGroup& group) {
  if (is_false(filter.where) || std::ranges::any_of(filter.where, &Expr::is_volatile)) return std::nullopt;
  return b.make(JoinGroup{group.inputs, group.roles, group.where.followed_by(filter.where)});
}

// a.k = b.k AND b.k = c.k lets a and c be joined first. Many columns that are all equal would add too many edges, so
// then only inputs of one source get them.
Rel add_implied_edges(Builder& b, const JoinGroup& group) {
  constexpr size_t max_fully_linked = 4;
  const Equalities equalities(group.where);
  std::map<ColumnId, std::vector<std::pair<ColumnId, Rel>>> classes;
  for (Rel input : group.inputs) {
    for (ColumnId column : (input.columns() & columns_of(group.where)).list())
      classes[equalities.leader(column)].emplace_back(column, input);
  }
  JoinGroup linked = group;
  for (const auto& [leader, members] : classes) {
    for (size_t j = 1; j < members.size(); ++j) {
      for (size_t i = j; i-- > 0;) {
        auto [first, of_first] = members[i];
        auto [second, of_second] = members[j];
        bool is_local = of_first.home() != nullptr && of_first.home() == of_second.home();
        if (of_first == of_second || (members.size() > max_fully_linked && !is_local)) continue;
        Expr edge = simplify(b, b.call("=", {b.column(first), b.column(second)}));
        auto is_the_same = [&](Expr known) { return equated_columns(known) && known.columns() == edge.columns(); };
        if (std::ranges::none_of(linked.where, is_the_same)) linked.where.push_back(edge);
        if (members.size() > max_fully_linked) break;
      }
    }
  }
  return b.make(linked);
}

/// Again and again, joins the two linked parts with the smallest result. Cross products come last.
Rel greedy_join(Metadata& metadata, const JoinGroup& group, const JoinGraph& graph) {
  constexpr double within_one_source = 0.01;  // Such a join moves no rows.
  struct Part {
    Members members;
    Rel rel;
  };
  struct Choice {
    std::pair<bool, double> rank;
    Rel joined;
  };
  std::vector<Part> parts;
  parts.reserve(group.inputs.size());
  for (Rel input : group.inputs) parts.push_back({JoinGraph::only(parts.size()), input});

  std::map<std::pair<size_t, size_t>, Choice> choices;
  auto consider = [&](size_t i, size_t j) {
    auto [left, left_rel] = parts[i];
    auto [right, right_rel] = parts[j];
    if (left == 0 || right == 0 || !graph.can_join(left, right)) return;
    Rel joined = graph.join(left, left_rel, right, right_rel);
    double rows = metadata.rows(joined) * (joined.home() != nullptr ? within_one_source : 1);
    choices.emplace(std::pair(i, j), Choice{{!graph.are_linked(left, right), rows}, joined});
  };
  for (size_t j = 1; j < parts.size(); ++j) {
    for (size_t i = 0; i < j; ++i) consider(i, j);
  }
  while (!choices.empty()) {
    auto best = std::ranges::min_element(choices, {}, [](const auto& choice) { return choice.second.rank; });
    const std::array used{best->first.first, best->first.second};
    parts.push_back(
        {std::exchange(parts[used[0]].members, 0) | std::exchange(parts[used[1]].members, 0), best->second.joined});
    std::erase_if(choices, [&](const auto& choice) {
      return contains(used, choice.first.first) || contains(used, choice.first.second);
    });
    for (size_t i = 0; i + 1 < parts.size(); ++i) consider(i, parts.size() - 1);
  }
  return parts.back().rel;
}

// The parts are groups again, so over the whole memo this is dynamic programming.
std::vector<Rel> order_joins(Match& match, const JoinGroup& group) {
  JoinGraph graph(match.b, group);
  std::vector<Rel> joins;
  if (group.is_part || (group.inputs.size() <= max_exhaustive_inputs &&
                        graph.has_at_most(affordable_splits(match.metadata.table_rows(match.b.make(group)))))) {
    graph.for_each_split(graph.all(), [&](Members left, Members right) {
      joins.push_back(graph.join(left, graph.group_of(left), right, graph.group_of(right)));
    });
  }
  if (joins.empty()) joins.push_back(greedy_join(match.metadata, group, graph));
  return joins;
}

}  // namespace

Rules join_group_rules() { return {rule("group_joins", group_joins), rule("group_filter", group_filter)}; }

Rules join_edge_rules() { return {rule("add_implied_edges", add_implied_edges)}; }

Rules join_order_rules() { return {rule("order_joins", order_joins)}; }

}  // namespace tufa
