#include <array>

#include "optimizer/volcano/search_space.h"

// Volcano's driver: each move is queued as soon as the memo makes it possible, and the queues are run until they are
// empty or the cost has stopped falling.

namespace tufa {
namespace {

using Goal = Memo::Goal;

constexpr size_t steps_per_round = 1000;
constexpr size_t rounds_compared = 5;

class IterativeDriver final : private Memo::Listener {
 public:
  IterativeDriver(Builder& b, Metadata& metadata, const Rules& rules, const SearchOptions& options)
      : space_(b, metadata, rules, options, *this) {}

  Plan run(Rel subset) {
    const Goal& root = space_.memo().goal_for(subset);
    std::vector<Cost> after_each_round;
    for (size_t steps = 1; run_one_move(root); ++steps) {
      space_.step();
      if (root.winner == nullptr) continue;
      if (space_.is_over_budget()) break;
      if (steps % steps_per_round != 0) continue;
      after_each_round.push_back(root.cost);
      if (has_levelled_off(after_each_round)) {
        space_.trace([] { return std::string("the cost has stopped falling"); });
        break;
      }
    }
    return space_.finish(root);
  }

 private:
  /// An earlier queue is emptied first. Until there is a plan, a move for a goal that has a winner is put off, so that
  /// one is found early.
  enum Queue : uint8_t { substitutions, transformations, implementations, put_off };

  struct Move {
    const Goal* goal;  // Null for a rule that is for none.
    std::function<void()> make;
  };

  bool has_levelled_off(std::span<const Cost> costs) const {
    if (costs.size() <= rounds_compared) return false;
    Cost before = costs[costs.size() - 1 - rounds_compared];
    return before - costs.back() < before * space_.options().threshold;
  }

  bool run_one_move(const Goal& root) {
    auto* queue = std::ranges::find_if(queues_, [](const auto& moves) { return !moves.empty(); });
    if (queue == queues_.end()) return false;
    Move move = std::move(queue->back());
    queue->pop_back();
    if (queue == &queues_[implementations] && root.winner == nullptr && move.goal->winner != nullptr) {
      queues_[put_off].push_back(std::move(move));
    } else {
      move.make();
    }
    return true;
  }

  void queue_moves_for(Rel rel) {
    for (const Firing& firing : space_.take_transformations(rel)) {
      queues_[firing.rule->substitutes ? substitutions : transformations].push_front(
          {nullptr, [this, firing] { space_.transform(firing); }});
    }
    for (Goal* goal : space_.memo().set_of(rel).goals) queue_implementation(*goal, rel);
  }

  // The newest goal goes first, which reaches the leaves soonest.
  void queue_implementation(Goal& goal, Rel rel) {
    queues_[implementations].push_back({&goal, [this, &goal, rel] { space_.implement(goal, rel); }});
  }

  void on_logical(Rel rel) override {
    queue_moves_for(rel);
    for (Rel parent : space_.memo().set_of(rel).parents) {
      if (space_.looks_below(parent)) queue_moves_for(parent);
    }
  }

  void on_goal(Goal& goal) override {
    queues_[implementations].push_back({&goal, [this, &goal] { space_.enforce(goal); }});
    for (Rel rel : space_.memo().set_of(goal.subset).logical) queue_implementation(goal, rel);
  }

  void on_merge(const Memo::Set& merged) override {
    for (Rel rel : merged.logical) on_logical(rel);
  }

  SearchSpace space_;
  std::array<std::deque<Move>, put_off + 1> queues_;
};

}  // namespace

Plan search_iteratively(Builder& b, Metadata& metadata, Rel subset, const Rules& rules, const SearchOptions& options) {
  return IterativeDriver(b, metadata, rules, options).run(subset);
}

}  // namespace tufa
