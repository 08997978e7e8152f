#pragma once

#include <deque>
#include <limits>
#include <optional>
#include <unordered_map>

#include "optimizer/algebra/builder.h"
#include "optimizer/convention.h"

namespace tufa {

/// Every expression that the search has found, in sets that give the same rows. An expression's inputs are Subset
/// nodes, so one expression stands for all plans that can be made from it.
class Memo {
 public:
  static constexpr Cost infinite_cost = std::numeric_limits<Cost>::infinity();

  /// The cheapest expression so far, of those in a set that have some traits that are required of it.
  struct Winner {
    Traits traits;
    std::optional<Rel> best;
    Cost cost = infinite_cost;
  };

  struct Set {
    Rel representative;  // The first logical expression. The set's estimates are this one's.
    std::vector<Rel> logical;
    std::vector<Rel> physical;
    std::vector<Winner> subsets;
    std::vector<Rel> parents;  // The expressions that take this set as an input.
    Set* merged_into = nullptr;
  };

  /// How a driver learns that there are new things for rules to match. It must not change the memo meanwhile.
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void on_logical(const Set& set, Rel rel) = 0;
    virtual void on_required(const Set& set, const Traits& traits) = 0;
  };

  Memo(Builder& b, Metadata& metadata, Listener& listener) : b_(b), metadata_(metadata), listener_(listener) {}

  /// Adds a logical tree, or the subset that `Builder::require` made. Returns the subset as the memo names it.
  Rel add(Rel rel);
  /// Records that `rel` gives the same rows as `known`. If `rel` is in another set already, the two sets merge.
  void add_equivalent(Rel known, Rel rel);

  const Set& set_of(Rel rel) const { return find(rel); }
  size_t set_count() const;
  Cost best_cost(Rel subset) const;
  /// The cheapest plan for the subset. Throws, naming the operator at fault, if there is none.
  Rel best_plan(Rel subset) const;

 private:
  Set& find(Rel rel) const;
  const Winner& winner_of(Rel subset) const;
  Set& insert(Rel rel, Set* equivalent);
  void require(Set& set, const Traits& traits);
  void merge(Set& a, Set& b);
  Cost cost_of(Rel physical) const;
  void propagate_costs(std::vector<Rel> changed);
  void recompute_costs();
  std::string why_no_plan(const Set& set, const Traits& traits) const;

  Builder& b_;
  Metadata& metadata_;
  Listener& listener_;
  std::deque<Set> sets_;
  std::unordered_map<Rel, Set*> set_of_;
  bool costs_are_stale_ = false;
};

}  // namespace tufa
