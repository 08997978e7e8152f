#include "optimizer/volcano/search.h"

#include "optimizer/metadata/metadata.h"
#include "optimizer/volcano/memo.h"

namespace tufa {
namespace {

/// Queues each match of a rule as the memo grows, and fires them first come, first served.
class IterativeDriver final : private Memo::Listener {
 public:
  IterativeDriver(Builder& b, const Rules& rules)
      : b_(b), rules_(rules), metadata_(b.columns()), memo_(b, metadata_, *this) {}

  Rel run(Rel goal, const Cancellation& cancellation) {
    goal = memo_.add(goal);
    for (; !queue_.empty(); queue_.pop_front()) {
      cancellation.check();
      const Firing& firing = queue_.front();
      Match match{b_, metadata_, firing.required};
      for (Rel found : firing.rule->apply(match, firing.top, firing.below)) memo_.add_equivalent(firing.top, found);
    }
    return memo_.best_plan(goal);
  }

 private:
  struct Firing {
    const Rule* rule;
    Rel top;
    Rel below;
    Traits required;
  };

  void on_logical(const Memo::Set& set, Rel rel) override {
    match_for_all_traits(set, rel);
    for (Rel parent : set.parents) {
      if (parent.traits().is_logical() && &memo_.set_of(parent.inputs()[0]) == &set) {
        match_for_all_traits(memo_.set_of(parent), parent, rel);
      }
    }
  }

  void on_required(const Memo::Set& set, const Traits& traits) override {
    for (Rel rel : set.logical) match(rel, traits);
    match(b_.require(set.representative, {}), traits);
  }

  void match_for_all_traits(const Memo::Set& set, Rel top, std::optional<Rel> only_below = {}) {
    match(top, {}, only_below);
    for (const Memo::Winner& subset : set.subsets) match(top, subset.traits, only_below);
  }

  void match(Rel top, const Traits& required, std::optional<Rel> only_below = {}) {
    for (const Rule& rule : rules_) {
      if (rule.top != &top.kind() || rule.convention != required.convention) continue;
      if (rule.below == nullptr) {
        if (!only_below) queue_.push_back({&rule, top, top, required});
        continue;
      }
      for (Rel below : memo_.set_of(top.inputs()[0]).logical) {
        if (rule.below == &below.kind() && only_below.value_or(below) == below) {
          queue_.push_back({&rule, top, below, required});
        }
      }
    }
  }

  Builder& b_;
  const Rules& rules_;
  Metadata metadata_;
  Memo memo_;
  std::deque<Firing> queue_;
};

}  // namespace

Rel search(Builder& b, Rel root, const Traits& required, const Rules& rules, const Cancellation& cancellation) {
  return IterativeDriver(b, rules).run(b.require(root, required), cancellation);
}

}  // namespace tufa
