#include "optimizer/volcano/memo.h"

#include <cassert>

#include "core/error.h"
#include "core/lists.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {

Cost Memo::Candidate::cost() const {
  Cost sum = own_cost;
  for (const Goal* input : inputs) sum += input->cost;
  return sum;
}

Memo::Set& Memo::find(Rel rel) const {
  Set* set = set_of_.at(logical(rel));
  while (set->merged_into != nullptr) set = set->merged_into;
  return *set;
}

std::vector<const Memo::Set*> Memo::sets() const {
  std::vector<const Set*> live;
  for (const Set& set : sets_) {
    if (set.merged_into == nullptr) live.push_back(&set);
  }
  return live;
}

Rel Memo::add(Rel rel) { return b_.require(insert(logical(rel), nullptr).representative, {}); }

void Memo::add_equivalent(Rel known, Rel rel) {
  insert(logical(rel), &find(known));
  if (costs_are_stale_) recompute_costs();
}

Memo::Set& Memo::insert(Rel rel, Set* equivalent) {
  assert(rel.traits().is_logical());
  const Rel given = rel;
  if (!set_of_.contains(rel)) rel = b_.with_inputs(rel, map_to_vector(rel.inputs(), [&](Rel in) { return add(in); }));
  if (set_of_.contains(rel)) {
    set_of_.emplace(given, &find(rel));
    if (equivalent != nullptr) merge(find(rel), *equivalent);
    return find(rel);
  }

  Set& set = equivalent != nullptr ? *equivalent : sets_.emplace_back(Set{sets_.size(), rel});
  set_of_.emplace(rel, &set);
  set_of_.emplace(given, &set);
  for (Rel input : rel.inputs()) find(input).parents.push_back(rel);
  set.logical.push_back(rel);
  listener_.on_logical(rel);
  return set;
}

// The older set stays, so that a representative never has its own set among its inputs.
void Memo::merge(Set& a, Set& b) {
  if (&a == &b) return;
  Set& kept = a.number < b.number ? a : b;
  Set& gone = a.number < b.number ? b : a;
  gone.merged_into = &kept;
  costs_are_stale_ = true;
  append_all(kept.logical, gone.logical);
  append_all(kept.parents, gone.parents);
  append_all(kept.goals, gone.goals);
  listener_.on_merge(kept);

  // Parents that differed only in these two inputs are now the same expression, so their sets merge in turn.
  for (Rel parent : gone.parents) {
    Rel renamed = b_.with_inputs(parent, map_to_vector(parent.inputs(), [&](Rel input) { return add(input); }));
    if (!set_of_.emplace(renamed, &find(parent)).second) merge(find(renamed), find(parent));
  }
}

Memo::Goal& Memo::goal_for(Rel subset) {
  if (auto known = goal_of_.find(subset); known != goal_of_.end()) return *known->second;
  Set& set = insert(logical(subset), nullptr);
  Traits traits = subset.traits();
  traits.order = metadata_.reduce(set.representative, traits.order);
  Rel canonical = b_.require(set.representative, traits);
  if (!goal_of_.contains(canonical)) {
    Goal& added = goals_.emplace_back(Goal{canonical});
    goal_of_.emplace(canonical, &added);
    set.goals.push_back(&added);
    listener_.on_goal(added);
  }
  return *goal_of_.emplace(subset, goal_of_.at(canonical)).first->second;
}

Memo::Candidate* Memo::add_candidate(Goal& goal, Rel physical) {
  Traits delivered = physical.traits();
  if (!goal.traits().order.empty()) delivered.order = metadata_.reduce(goal.subset, delivered.order);
  if (!delivered.satisfies(goal.traits()) || std::ranges::count(goal.candidates, physical, &Candidate::rel) > 0)
    return nullptr;
  std::vector<Goal*> inputs = map_to_vector(physical.inputs(), [&](Rel input) { return &goal_for(input); });
  if (contains(inputs, &goal)) return nullptr;

  Candidate& added = candidates_.emplace_back(Candidate{physical, &goal, std::move(inputs)});
  goal.candidates.push_back(&added);
  for (Goal* input : added.inputs) input->users.push_back(&added);
  update_own_cost(added);
  propagate_costs({&added});
  return &added;
}

void Memo::update_own_cost(Candidate& candidate) {
  candidate.own_cost = metadata_.cost(candidate.rel, metadata_.rows(find(candidate.goal->subset).representative));
}

void Memo::propagate_costs(std::vector<Candidate*> changed) {
  for (size_t next = 0; next < changed.size(); ++next) {
    const Candidate& candidate = *changed[next];
    Goal& goal = *candidate.goal;
    const Cost cost = candidate.cost();
    if (cost < goal.cost) {
      goal.cost = cost;
      goal.winner = &candidate;
      append_all(changed, goal.users);
    } else if (cost == goal.cost && cost != infinite_cost && wins_tie(candidate, *goal.winner)) {
      goal.winner = &candidate;
    }
  }
}

// By what the two are, not by which was found first. One whose input costs as much as itself may be part of a cycle.
bool Memo::wins_tie(const Candidate& challenger, const Candidate& holder) const {
  auto signature = [&](Rel rel) {
    auto inputs = map_to_vector(
        rel.inputs(), [&](Rel in) { return std::pair(in.columns().list(), in.traits().to_string(b_.columns())); });
    return std::tuple(rel.kind().name, inputs, rel.op().describe(b_.columns()), rel.traits().to_string(b_.columns()));
  };
  auto adds_nothing = [&](const Goal* input) { return input->cost == challenger.goal->cost; };
  return &challenger != &holder && std::ranges::none_of(challenger.inputs, adds_nothing) &&
         signature(challenger.rel) < signature(holder.rel);
}

// From nothing, since a cost may have risen, which propagation alone would miss.
void Memo::recompute_costs() {
  for (Goal& goal : goals_) {
    goal.winner = nullptr;
    goal.cost = infinite_cost;
  }
  for (Candidate& candidate : candidates_) update_own_cost(candidate);
  propagate_costs(map_to_vector(candidates_, [](Candidate& candidate) { return &candidate; }));
  costs_are_stale_ = false;
}

Plan Memo::best_plan(const Goal& goal) const {
  if (std::vector<const Goal*> visited; goal.winner == nullptr) {
    throw SqlError(sqlstate::feature_not_supported, "no plan: {}", why_no_plan(goal, visited));
  }
  Estimate estimate{metadata_.rows(find(goal.subset).representative), goal.cost, metadata_.parallelism(goal.subset)};
  std::vector<Rel> inputs;
  for (const Goal* input : goal.winner->inputs) {
    Plan plan = best_plan(*input);
    inputs.push_back(plan.rel);
    estimate.inputs.push_back(std::move(plan.estimate));
  }
  const Set& set = find(goal.subset);
  auto is_its_split = [&](Rel rel) {
    return rel.is<Join>() && !inputs.empty() &&
           std::ranges::count(rel.inputs(), inputs[0].columns(), &Rel::columns) > 0;
  };
  const auto split = std::ranges::find_if(set.logical, is_its_split);
  estimate.logical = split != set.logical.end() ? *split : set.representative;
  return {b_.with_inputs(goal.winner->rel, inputs), std::move(estimate)};
}

// Follows the failures down, and stays in the convention: another one was only a way round.
std::string Memo::why_no_plan(const Goal& goal, std::vector<const Goal*>& visited) const {
  visited.push_back(&goal);
  for (const Candidate* candidate : goal.candidates) {
    for (const Goal* input : candidate->inputs) {
      bool is_at_fault = input->winner == nullptr && input->traits().convention == goal.traits().convention;
      if (is_at_fault && !contains(visited, input)) return why_no_plan(*input, visited);
    }
  }
  Rel rel = find(goal.subset).logical.back();
  std::string arguments = rel.op().describe(b_.columns());
  return fmt::format("no rule gives {}{}{} in {}", rel.kind().name, arguments.empty() ? "" : " ", arguments,
                     goal.traits().to_string(b_.columns()));
}

std::string Memo::describe(Rel rel) const {
  std::string text(rel.kind().name);
  auto describe_input = [&](Rel input) {
    std::string number = set_of_.contains(logical(input)) ? fmt::format("#{}", find(input).number) : "new";
    bool is_implied = input.traits() == rel.traits().unordered();
    return is_implied ? number : fmt::format("{} {}", number, input.traits().to_string(b_.columns()));
  };
  if (!rel.inputs().empty()) text += "(" + join(rel.inputs(), "; ", describe_input) + ")";
  std::string arguments = rel.op().describe(b_.columns());
  return arguments.empty() ? text : text + " " + arguments;
}

std::string Memo::describe(const Goal& goal) const {
  return fmt::format("#{} {}", find(goal.subset).number, goal.traits().to_string(b_.columns()));
}

std::vector<std::string> Memo::dump() const {
  std::vector<std::string> lines;
  for (const Set* set : sets()) {
    lines.push_back(fmt::format("Set #{}, rows={:.0f}", set->number, metadata_.rows(set->representative)));
    for (Rel rel : set->logical) lines.push_back("  " + describe(rel));
    for (const Goal* goal : set->goals) {
      lines.push_back(fmt::format("  Subset {}{}", goal->traits().to_string(b_.columns()),
                                  goal->winner == nullptr ? ": no plan" : ""));
      for (const Candidate* candidate : goal->candidates) {
        lines.push_back(fmt::format("    {} {}  cost={:.0f}", candidate == goal->winner ? '*' : '-',
                                    describe(candidate->rel), candidate->cost()));
      }
    }
  }
  return lines;
}

}  // namespace tufa
