#include <variant>

#include "core/lists.h"
#include "optimizer/metadata/metadata.h"
#include "optimizer/volcano/search_space.h"

// Cascades' driver: a stack of small tasks. A goal is searched under a bound, which is the most that a plan for it may
// cost and still be of use, and whatever cannot come in under that is left unexplored.

namespace tufa {
namespace {

using Goal = Memo::Goal;
using Candidate = Memo::Candidate;

/// Finds the goal's cheapest plan, or that it has none within the bound.
struct OptimizeGoal {
  Goal* goal;
  Cost bound;
};
/// Fires transformation rules on a set until they find nothing new.
struct Explore {
  Rel subset;
};
struct ApplyRule {
  Firing firing;
};
/// Makes the goal's candidates, which derives traits and passes them down.
struct Implement {
  Goal* goal;
};
struct Enforce {
  Goal* goal;
};
/// Optimises a candidate's inputs one by one, from `next` on, for as long as it can still win.
struct OptimizeInputs {
  Candidate* candidate;
  size_t next = 0;
};
struct Conclude {
  Goal* goal;
};

using Task = std::variant<OptimizeGoal, Explore, ApplyRule, Implement, Enforce, OptimizeInputs, Conclude>;

/// Sums of the same costs in another order differ in their last bits, and a tie must not be pruned.
bool exceeds(Cost cost, Cost bound) { return cost > bound * (1 + 1e-9) || cost == Memo::infinite_cost; }

class TopDownDriver final : private Memo::Listener {
 public:
  TopDownDriver(Builder& b, Metadata& metadata, const Rules& rules, const SearchOptions& options)
      : space_(b, metadata, rules, options, *this), memo_(space_.memo()) {}

  Plan run(Rel subset) {
    Goal& root = memo_.goal_for(subset);
    do {
      progress_.clear();
      has_merged_ = false;
      for (tasks_.emplace_back(OptimizeGoal{&root, Memo::infinite_cost}); !tasks_.empty(); space_.step()) {
        Task task = tasks_.back();
        tasks_.pop_back();
        std::visit([this](const auto& each) { perform(each); }, task);
      }
    } while (has_merged_);
    return space_.finish(root);
  }

 private:
  struct Progress {
    enum : uint8_t { untried, active, solved, failed } state = untried;
    Cost bound = 0;  // That it is being searched under, or has failed under.
    /// Its search came round to a goal that was still active, as converters both ways make it do. It may yet have a
    /// cheaper plan through that goal.
    bool is_provisional = false;
  };

  // A set that has been searched may gain expressions and other estimates, so the search runs again.
  void on_merge(const Memo::Set& /*merged*/) override { has_merged_ = true; }

  Cost lower_bound(const Goal& goal) {
    const Progress& progress = progress_[&goal];
    if (progress.is_provisional) return space_.metadata().least_cost(goal.subset);
    if (progress.state == Progress::solved) return goal.cost;
    return std::max(space_.metadata().least_cost(goal.subset), progress.state == Progress::failed ? progress.bound : 0);
  }

  /// Past the budget, any plan will do.
  bool is_good_enough(const Goal& goal) const { return space_.is_over_budget() && goal.winner != nullptr; }

  void perform(const OptimizeGoal& task) {
    Goal& goal = *task.goal;
    Progress& progress = progress_[&goal];
    if (progress.state == Progress::active) {
      for (auto inner = active_.rbegin(); *inner != &goal; ++inner) progress_[*inner].is_provisional = true;
      return;
    }
    bool failed_before = progress.state == Progress::failed && task.bound <= progress.bound;
    if ((progress.state == Progress::solved || failed_before) && !progress.is_provisional) return;
    active_.push_back(&goal);
    space_.trace([&] { return fmt::format("optimize {}, bound={:.0f}", memo_.describe(goal), task.bound); });
    progress = {Progress::active, task.bound};
    tasks_.insert(tasks_.end(), {Conclude{&goal}, Enforce{&goal}, Implement{&goal}, Explore{goal.subset}});
  }

  void perform(const Explore& task) {
    const Memo::Set& set = memo_.set_of(task.subset);
    std::vector<Task> found;
    for (Rel rel : set.logical) {
      if (space_.looks_below(rel) && explored_below_.insert(rel).second) found.emplace_back(Explore{rel.inputs()[0]});
      for (const Firing& firing : space_.take_transformations(rel)) found.emplace_back(ApplyRule{firing});
    }
    if (found.empty()) return;
    space_.trace([&] { return fmt::format("explore #{}", set.number); });
    tasks_.emplace_back(task);  // For what those will add.
    tasks_.insert(tasks_.end(), found.rbegin(), found.rend());
  }

  void perform(const ApplyRule& task) { space_.transform(task.firing); }

  // Those that promise most go first, since a good plan early makes the bound tight for the rest.
  void perform(const Implement& task) {
    for (Rel rel : std::vector(memo_.set_of(task.goal->subset).logical)) space_.implement(*task.goal, rel);
    auto ranked = map_to_vector(task.goal->candidates,
                                [&](Candidate* candidate) { return std::pair(least_cost_of(*candidate), candidate); });
    std::ranges::stable_sort(ranked, std::greater(), &std::pair<Cost, Candidate*>::first);
    for (const auto& [cost, candidate] : ranked) tasks_.emplace_back(OptimizeInputs{candidate});
  }

  void perform(const Enforce& task) {
    if (is_good_enough(*task.goal)) return;
    for (Candidate* candidate : space_.enforce(*task.goal)) tasks_.emplace_back(OptimizeInputs{candidate});
  }

  Cost least_cost_of(const Candidate& candidate) {
    Cost sum = candidate.own_cost;
    for (const Goal* input : candidate.inputs) sum += lower_bound(*input);
    return sum;
  }

  void perform(const OptimizeInputs& task) {
    const Candidate& candidate = *task.candidate;
    if (task.next == candidate.inputs.size() || is_good_enough(*candidate.goal)) return;
    if (task.next > 0 && progress_[candidate.inputs[task.next - 1]].state != Progress::solved) return;

    const bool prunes = space_.options().prunes && !space_.is_over_budget();
    const Cost bound = prunes ? std::min(progress_[candidate.goal].bound, candidate.goal->cost) : Memo::infinite_cost;
    const Cost least = least_cost_of(candidate);
    if (exceeds(least, bound)) {
      return space_.trace([&] {
        return fmt::format("prune {} with {} of {} inputs optimized: at least {:.0f}, bound={:.0f}",
                           memo_.describe(candidate.rel), task.next, candidate.inputs.size(), least, bound);
      });
    }
    // What is left after the operator's own cost and its other inputs' lower bounds. It is never negative.
    Goal& input = *candidate.inputs[task.next];
    Cost left_over = lower_bound(input) + std::max(0.0, bound * (1 + 1e-9) - least);
    tasks_.insert(tasks_.end(), {OptimizeInputs{task.candidate, task.next + 1}, OptimizeGoal{&input, left_over}});
  }

  void perform(const Conclude& task) {
    active_.pop_back();
    Progress& progress = progress_[task.goal];
    bool is_solved = is_good_enough(*task.goal) || !exceeds(task.goal->cost, progress.bound);
    progress.state = is_solved ? Progress::solved : Progress::failed;
    space_.trace([&] {
      if (!is_solved) return fmt::format("fail {}: nothing within {:.0f}", memo_.describe(*task.goal), progress.bound);
      return fmt::format("solve {}: {}, cost={:.0f}", memo_.describe(*task.goal),
                         memo_.describe(task.goal->winner->rel), task.goal->cost);
    });
  }

  SearchSpace space_;
  Memo& memo_;
  std::vector<Task> tasks_;
  std::unordered_map<const Goal*, Progress> progress_;
  std::vector<const Goal*> active_;  // From the root down.
  std::unordered_set<Rel> explored_below_;
  bool has_merged_ = false;
};

}  // namespace

Plan search_top_down(Builder& b, Metadata& metadata, Rel subset, const Rules& rules, const SearchOptions& options) {
  return TopDownDriver(b, metadata, rules, options).run(subset);
}

}  // namespace tufa
