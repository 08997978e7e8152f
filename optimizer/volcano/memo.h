#pragma once

#include <deque>
#include <limits>
#include <optional>
#include <unordered_map>

#include "optimizer/algebra/builder.h"
#include "optimizer/convention.h"
#include "optimizer/plan.h"

namespace tufa {

/// Every expression that the search has found, in sets that give the same rows. An expression's inputs are Subset
/// nodes, so one expression stands for all plans that can be made from it.
class Memo {
 public:
  static constexpr Cost infinite_cost = std::numeric_limits<Cost>::infinity();
  struct Set;
  struct Goal;

  /// A physical expression that competes to win a goal.
  struct Candidate {
    Rel rel;
    Goal* goal;
    std::vector<Goal*> inputs;
    Cost own_cost = 0;

    Cost cost() const;
  };

  /// A subset: a set, and traits that are required of it. Only what was made for it competes in it, so its cheapest
  /// plan does not depend on which other subsets a search happens to visit.
  struct Goal {
    Rel subset;
    std::vector<Candidate*> candidates;
    std::vector<Candidate*> users;  // Those that take it as an input.
    const Candidate* winner = nullptr;
    Cost cost = infinite_cost;

    const Traits& traits() const { return subset.traits(); }
  };

  struct Set {
    size_t number;
    Rel representative;  // The first logical expression. The set's metadata is this one's.
    std::vector<Rel> logical;
    std::vector<Rel> parents;  // The logical expressions that take this set as an input.
    std::vector<Goal*> goals;
    Set* merged_into = nullptr;
  };

  /// How a driver learns that there is more to do. It must not change the memo meanwhile.
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void on_logical(Rel /*rel*/) {}
    virtual void on_goal(Goal& /*goal*/) {}
    virtual void on_merge(const Set& /*merged*/) {}
  };

  Memo(Builder& b, Metadata& metadata, Listener& listener) : b_(b), metadata_(metadata), listener_(listener) {}

  /// Adds a logical tree. Returns a logical subset that stands for it.
  Rel add(Rel rel);
  /// Records that a logical expression gives the same rows as `known`. If it is in another set, the two sets merge.
  void add_equivalent(Rel known, Rel rel);
  /// The goal for a subset that `Builder::require` made.
  Goal& goal_for(Rel subset);
  /// Enters a physical expression for the goal's rows, if it has the goal's traits and is not there yet.
  Candidate* add_candidate(Goal& goal, Rel physical);
  /// Works all costs out again. A merge does so itself; call it if estimates have changed in another way.
  void recompute_costs();

  const Set& set_of(Rel rel) const { return find(rel); }
  std::vector<const Set*> sets() const;
  /// The goal's cheapest plan so far. Throws, naming the operator at fault, if there is none.
  Plan best_plan(const Goal& goal) const;

  /// With inputs by the numbers of their sets: "Join(#1, #2) on a = b".
  std::string describe(Rel rel) const;
  std::string describe(const Goal& goal) const;
  /// The sets, with their expressions, subsets and winners.
  std::vector<std::string> dump() const;

 private:
  Set& find(Rel rel) const;
  Set& insert(Rel rel, Set* equivalent);
  void merge(Set& a, Set& b);
  void update_own_cost(Candidate& candidate);
  void propagate_costs(std::vector<Candidate*> changed);
  bool wins_tie(const Candidate& challenger, const Candidate& holder) const;
  std::string why_no_plan(const Goal& goal, std::vector<const Goal*>& visited) const;

  Builder& b_;
  Metadata& metadata_;
  Listener& listener_;
  std::deque<Set> sets_;
  std::deque<Goal> goals_;
  std::deque<Candidate> candidates_;
  std::unordered_map<Rel, Set*> set_of_;
  std::unordered_map<Rel, Goal*> goal_of_;
  bool costs_are_stale_ = false;
};

}  // namespace tufa
