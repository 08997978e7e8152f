#pragma once

#include <functional>

#include "optimizer/algebra/builder.h"

namespace tufa {

/// A group's inputs as nodes, and its conditions as the edges between them. An edge may need more than two nodes.
class JoinGraph {
 public:
  /// Some of the inputs, a bit for each.
  __extension__ using Members = unsigned __int128;
  static constexpr size_t max_size = 127;

  JoinGraph(Builder& b, const JoinGroup& group);

  static Members only(size_t input) { return Members{1} << input; }
  Members all() const { return only(group_.inputs.size()) - 1; }

  /// Whether two parts, which are each joined already, may be joined to each other.
  bool can_join(Members left, Members right) const;
  /// Whether they may, and that is no cross product.
  bool are_linked(Members left, Members right) const;

  /// The join of the two parts, with the conditions that neither could test alone.
  Rel join(Members left, Rel left_rel, Members right, Rel right_rel) const;
  /// The part as a group. The memo recognises it, whichever split it comes from.
  Rel group_of(Members members) const;

  /// Visits each way to join `members` from two parts that has no cross product in it or in them.
  void for_each_split(Members members, const std::function<void(Members left, Members right)>& visit);
  /// Whether there are at most so many splits of the group, of its parts, and so on.
  bool has_at_most(size_t splits);

 private:
  struct Edge {
    Expr condition;
    Members reads;
    Members needs;  // One that can raise also waits for the inputs of all conditions before it.

    bool fits(Members members) const;
  };

  Members readers_of(const ColumnSet& columns) const;
  /// Whether the part is the right side of an outer, semi or anti join, which is not made yet.
  bool is_loose(Members part) const;
  bool is_connected(Members members);
  void grow(Members members, Members left, Members excluded, const std::function<void(Members, Members)>& visit);

  Builder& b_;
  const JoinGroup& group_;
  std::vector<Edge> edges_;
  Members outer_ = 0;                             // The inputs that are not inner,
  std::vector<Members> anchors_;                  // and for each, those that its own conditions read.
  std::vector<Members> neighbours_;               // For each input, those that share an edge with it.
  std::unordered_map<uint64_t, bool> connected_;  // Only small groups are split in every way.
};

}  // namespace tufa
