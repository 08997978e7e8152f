#include "optimizer/volcano/search_space.h"

#include "core/lists.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {

Plan search(Builder& b, Metadata& metadata, Rel root, const Traits& required, const Rules& rules,
            const SearchOptions& options) {
  auto drive = options.driver == Driver::top_down ? search_top_down : search_iteratively;
  return drive(b, metadata, b.require(root, required), rules, options);
}

SearchSpace::SearchSpace(Builder& b, Metadata& metadata, const Rules& rules, const SearchOptions& options,
                         Memo::Listener& listener)
    : b_(b), metadata_(metadata), options_(options), memo_(b, metadata, listener) {
  for (const Rule& rule : rules) {
    std::vector<const Rule*>& alike = rules_[{rule.top, rule.convention}];
    alike.insert(rule.substitutes ? alike.begin() : alike.end(), &rule);
  }
}

std::vector<Firing> SearchSpace::take_firings(Rel rel, const Convention* convention) {
  std::vector<Firing> firings;
  for (const Rule* rule : rules_[{&rel.kind(), convention}]) {
    for (Rel below : rule->below == nullptr ? std::vector{rel} : memo_.set_of(rel.inputs()[0]).logical) {
      bool fits = rule->below == nullptr || rule->below == &below.kind();
      if (fits && taken_.emplace(rule, rel.id(), below.id()).second) firings.push_back({rule, rel, below});
    }
  }
  return firings;
}

std::vector<Firing> SearchSpace::take_transformations(Rel rel) { return take_firings(rel, nullptr); }

bool SearchSpace::looks_below(Rel rel) const {
  for (auto entry = rules_.lower_bound({&rel.kind(), nullptr});
       entry != rules_.end() && entry->first.first == &rel.kind(); ++entry) {
    if (std::ranges::any_of(entry->second, [](const Rule* rule) { return rule->below != nullptr; })) return true;
  }
  return false;
}

std::vector<Rel> SearchSpace::fire(const Firing& firing, const Traits& required) {
  Match match{b_, metadata_, required};
  std::vector<Rel> results = firing.rule->apply(match, firing.top, firing.below);
  if (results.empty()) return results;
  trace([&] {
    return fmt::format(
        "fire {} on {}: {} found", firing.rule->name,
        firing.rule->is_enforcer() ? memo_.describe(memo_.goal_for(firing.top)) : memo_.describe(firing.top),
        results.size());
  });
  return results;
}

void SearchSpace::transform(const Firing& firing) {
  if (substituted_.contains(firing.top)) return;
  for (Rel found : fire(firing, {})) {
    if (firing.rule->substitutes && found != firing.top) substituted_.insert(firing.top);
    memo_.add_equivalent(firing.top, found);
  }
}

const SearchSpace::Implementations& SearchSpace::implementations(Rel rel, const Convention* convention) {
  auto [entry, is_new] = implementations_.try_emplace({rel.id(), convention});
  Implementations& known = entry->second;
  if (!is_new && !looks_below(rel)) return known;
  for (const Firing& firing : take_firings(rel, convention)) {
    for (Rel physical : fire(firing, {convention})) {
      known.plain.push_back(physical);
      for (const Ordering& order : offered_orders(physical)) {
        std::optional<Rel> variant = pass_down(physical, order);
        if (variant && variant != physical && !contains(known.derived, *variant)) known.derived.push_back(*variant);
      }
    }
  }
  return known;
}

std::vector<Ordering> SearchSpace::offered_orders(Rel physical) {
  const Convention& convention = *physical.traits().convention;
  const Derivation from = convention.derivation(physical);
  if (Match match{b_, metadata_}; from == Derivation::own_choice) return convention.own_orders(match, physical);
  std::vector<Ordering> orders;
  if (from == Derivation::left || from == Derivation::both) append_all(orders, metadata_.orders(physical.inputs()[0]));
  if (from == Derivation::right || from == Derivation::both) append_all(orders, metadata_.orders(physical.inputs()[1]));
  return orders;
}

std::optional<Rel> SearchSpace::pass_down(Rel physical, const Ordering& order) {
  Match match{b_, metadata_, physical.traits().ordered_by(order)};
  return physical.traits().convention->pass_down(match, physical);
}

// The traits of a library's user are passed down here, so that no operator has to know of them.
void SearchSpace::offer(Goal& goal, Rel physical, std::string_view how, Candidates& entered) {
  const std::vector<TraitPtr>& others = goal.traits().others;
  auto passes = [&](const TraitPtr& trait) { return trait->passes_through(physical); };
  if (!others.empty() && physical.traits().others.empty() && physical.inputs().size() == 1 &&
      std::ranges::all_of(others, passes)) {
    auto with_others = [&](const Traits& traits) { return Traits{traits.convention, traits.order, others}; };
    Rel input = b_.require(physical.inputs()[0], with_others(physical.inputs()[0].traits()));
    physical = b_.with_traits(b_.with_inputs(physical, {&input, 1}), with_others(physical.traits()));
  }
  if (Memo::Candidate* candidate = memo_.add_candidate(goal, physical)) {
    trace([&] { return fmt::format("{} {} for {}", how, memo_.describe(physical), memo_.describe(goal)); });
    entered.push_back(candidate);
  }
}

SearchSpace::Candidates SearchSpace::implement(Goal& goal, Rel rel) {
  Candidates entered;
  if (substituted_.contains(rel)) return entered;
  const Implementations& known = implementations(rel, goal.traits().convention);
  for (Rel physical : known.plain) offer(goal, physical, "enter", entered);
  for (Rel physical : known.derived) offer(goal, physical, "derive", entered);
  if (goal.traits().order.empty()) return entered;
  for (Rel physical : known.plain) {
    // The operator may know the order by another of the columns that are equal here.
    Rel first = physical.inputs().empty() ? physical : physical.inputs()[0];
    Ordering in_first = metadata_.restrict_order(goal.subset, goal.traits().order, first.columns());
    bool is_whole = in_first.size() == goal.traits().order.size();
    if (auto variant = pass_down(physical, is_whole ? in_first : goal.traits().order))
      offer(goal, *variant, "pass down", entered);
  }
  return entered;
}

SearchSpace::Candidates SearchSpace::enforce(Goal& goal) {
  Candidates entered;
  for (const Rule* rule : rules_[{&kind_of<Subset>, goal.traits().convention}]) {
    for (Rel physical : fire({rule, goal.subset, goal.subset}, goal.traits()))
      offer(goal, physical, "enforce", entered);
  }
  return entered;
}

void SearchSpace::step() {
  options_.cancellation.check();
  if (++steps_ == options_.budget) trace([] { return std::string("the budget is spent"); });
}

Plan SearchSpace::finish(const Goal& root) {
  trace([&] { return fmt::format("done in {} steps, cost={:.0f}", steps_, root.cost); });
  if (options_.memo != nullptr) *options_.memo = memo_.dump();
  return memo_.best_plan(root);
}

}  // namespace tufa
