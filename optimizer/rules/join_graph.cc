#include "optimizer/rules/join_graph.h"

#include <bit>
#include <unordered_set>

namespace tufa {
namespace {

using Members = JoinGraph::Members;

bool is_single(Members members) { return (members & (members - 1)) == 0; }
bool includes(Members whole, Members part) { return (part & ~whole) == 0; }

size_t first_of(Members members) {
  auto low = static_cast<uint64_t>(members);
  return low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(static_cast<uint64_t>(members >> 64));
}

template <class Visit>
void for_each_member(Members members, Visit visit) {
  for (; members != 0; members &= members - 1) visit(first_of(members));
}

}  // namespace

bool JoinGraph::Edge::fits(Members members) const { return includes(members, needs) && !is_single(members); }

JoinGraph::JoinGraph(Builder& b, const JoinGroup& group) : b_(b), group_(group), neighbours_(group.inputs.size()) {
  auto link = [&](Members members) { for_each_member(members, [&](size_t i) { neighbours_[i] |= members; }); };
  // An input that no condition reads drops every row if it is empty.
  Members needed_so_far = all() & ~readers_of(group.reads());
  for (size_t i = 0; i < group.inputs.size(); ++i) {
    const auto& [kind, on] = group.roles[i];
    anchors_.push_back(readers_of(columns_of(on)) & ~only(i));
    link(anchors_[i] | only(i));
    if (kind != JoinKind::inner) outer_ |= only(i);
    if (kind == JoinKind::semi || kind == JoinKind::anti)
      needed_so_far |= only(i);  // They drop rows, as conditions do.
  }
  for (Expr condition : group.where) {
    Members reads = readers_of(condition.columns());
    needed_so_far |= reads;
    edges_.push_back({condition, reads, condition.can_raise() ? needed_so_far : reads});
    link(reads);
  }
}

Members JoinGraph::readers_of(const ColumnSet& columns) const {
  Members members = 0;
  for (size_t i = 0; i < group_.inputs.size(); ++i) {
    if (group_.inputs[i].columns().intersects(columns)) members |= only(i);
  }
  return members;
}

bool JoinGraph::is_loose(Members part) const { return is_single(part) && (part & outer_) != 0; }

bool JoinGraph::can_join(Members left, Members right) const {
  if (is_loose(left)) std::swap(left, right);
  return !is_loose(left) && (!is_loose(right) || includes(left, anchors_[first_of(right)]));
}

bool JoinGraph::are_linked(Members left, Members right) const {
  if (is_loose(left) || is_loose(right)) return can_join(left, right);
  return std::ranges::any_of(edges_, [&](const Edge& edge) {
    return (edge.reads & left) != 0 && (edge.reads & right) != 0 && edge.fits(left | right);
  });
}

Rel JoinGraph::join(Members left, Rel left_rel, Members right, Rel right_rel) const {
  if (is_loose(left)) return join(right, right_rel, left, left_rel);
  Conjuncts between;
  for (const Edge& edge : edges_) {
    if (edge.fits(left | right) && !edge.fits(left) && !edge.fits(right)) between.push_back(edge.condition);
  }
  if (!is_loose(right)) return b_.join(left_rel, right_rel, JoinKind::inner, between);
  const auto& [kind, on] = group_.roles[first_of(right)];
  return b_.filter(b_.join(left_rel, right_rel, kind, on), between);
}

Rel JoinGraph::group_of(Members members) const {
  if (is_single(members)) return group_.inputs[first_of(members)];
  JoinGroup part{.is_part = true};
  for_each_member(members, [&](size_t i) {
    part.inputs.push_back(group_.inputs[i]);
    part.roles.push_back(group_.roles[i]);
  });
  for (const Edge& edge : edges_) {
    if (edge.fits(members)) part.where.push_back(edge.condition);
  }
  return b_.make(part);
}

// Joins any two linked parts until none are. Which two come first makes no difference to how many are left.
bool JoinGraph::is_connected(Members members) {
  auto [known, is_new] = connected_.emplace(static_cast<uint64_t>(members), false);
  if (!is_new) return known->second;
  std::vector<Members> parts;
  for_each_member(members, [&](size_t i) {
    Members part = only(i);
    for (auto other = parts.begin(); other != parts.end();) {
      if (!are_linked(*other, part)) {
        ++other;
        continue;
      }
      part |= *other;
      parts.erase(other);
      other = parts.begin();
    }
    parts.push_back(part);
  });
  return known->second = parts.size() == 1;
}

void JoinGraph::for_each_split(Members members, const std::function<void(Members, Members)>& visit) {
  grow(members, only(first_of(members)), 0, visit);
}

// As in DPhyp, the left part grows only into its neighbourhood, and never into what an earlier step could have taken,
// so each part is reached once.
void JoinGraph::grow(Members members, Members left, Members excluded,
                     const std::function<void(Members, Members)>& visit) {
  Members right = members & ~left;
  if (right == 0) return;
  if (are_linked(left, right) && is_connected(left) && is_connected(right)) visit(left, right);
  Members frontier = 0;
  for_each_member(left, [&](size_t i) { frontier |= neighbours_[i]; });
  frontier &= right & ~excluded;
  for (Members added = frontier; added != 0; added = (added - 1) & frontier)
    grow(members, left | added, excluded | frontier, visit);
}

bool JoinGraph::has_at_most(size_t splits) {
  std::vector<Members> pending{all()};
  std::unordered_set<uint64_t> seen;
  size_t count = 0;
  while (!pending.empty() && count <= splits) {
    Members members = pending.back();
    pending.pop_back();
    for_each_split(members, [&](Members left, Members right) {
      ++count;
      for (Members part : {left, right}) {
        if (seen.insert(static_cast<uint64_t>(part)).second) pending.push_back(part);
      }
    });
  }
  return count <= splits;
}

}  // namespace tufa
