#pragma once

#include <fmt/core.h>

#include <map>
#include <set>
#include <unordered_set>

#include "optimizer/volcano/memo.h"
#include "optimizer/volcano/search.h"

namespace tufa {

/// A rule, and expressions that fit its pattern.
struct Firing {
  const Rule* rule;
  Rel top;
  Rel below;
};

/// The moves that a search can make. A driver only chooses their order, and which to leave out, so all drivers explore
/// the same plans.
class SearchSpace {
 public:
  using Goal = Memo::Goal;
  using Candidates = std::vector<Memo::Candidate*>;

  SearchSpace(Builder& b, Metadata& metadata, const Rules& rules, const SearchOptions& options,
              Memo::Listener& listener);

  Memo& memo() { return memo_; }
  Metadata& metadata() { return metadata_; }
  const SearchOptions& options() const { return options_; }

  /// The transformation rules that match a logical expression and have not been given out yet, substitutions first.
  std::vector<Firing> take_transformations(Rel rel);
  /// Whether one of them could match on the expressions of its input.
  bool looks_below(Rel rel) const;
  void transform(const Firing& firing);

  /// Enters a logical expression's implementations for the goal: as the rules give them, with the orders that they
  /// derive from their inputs, and with the goal's traits passed down.
  Candidates implement(Goal& goal, Rel rel);
  Candidates enforce(Goal& goal);

  /// The best plan so far.
  Plan finish(const Goal& root);

  /// Counts a step, and throws if the query is cancelled.
  void step();
  bool is_over_budget() const { return options_.budget != 0 && steps_ >= options_.budget; }

  /// `line` is called only if a trace is wanted.
  template <class Line>
  void trace(Line line) {
    constexpr size_t max_lines = 100'000;
    if (options_.trace == nullptr || options_.trace->size() > max_lines) return;
    options_.trace->push_back(options_.trace->size() < max_lines ? line() : "(the rest is left out)");
  }

 private:
  struct Implementations {
    std::vector<Rel> plain;
    std::vector<Rel> derived;
  };

  std::vector<Firing> take_firings(Rel rel, const Convention* convention);
  std::vector<Rel> fire(const Firing& firing, const Traits& required);
  const Implementations& implementations(Rel rel, const Convention* convention);
  std::vector<Ordering> offered_orders(Rel physical);
  std::optional<Rel> pass_down(Rel physical, const Ordering& order);
  void offer(Goal& goal, Rel physical, std::string_view how, Candidates& entered);

  Builder& b_;
  Metadata& metadata_;
  const SearchOptions& options_;
  Memo memo_;
  std::map<std::pair<const OperatorKind*, const Convention*>, std::vector<const Rule*>> rules_;
  std::set<std::tuple<const Rule*, size_t, size_t>> taken_;
  std::unordered_set<Rel> substituted_;
  std::map<std::pair<size_t, const Convention*>, Implementations> implementations_;
  size_t steps_ = 0;
};

Plan search_iteratively(Builder& b, Metadata& metadata, Rel subset, const Rules& rules, const SearchOptions& options);
Plan search_top_down(Builder& b, Metadata& metadata, Rel subset, const Rules& rules, const SearchOptions& options);

}  // namespace tufa
