#include "optimizer/volcano/memo.h"

#include <cassert>

#include "core/error.h"
#include "core/lists.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {

Memo::Set& Memo::find(Rel rel) const {
  const auto* subset = rel.as<Subset>();
  Set* set = set_of_.at(subset != nullptr ? subset->representative : rel);
  while (set->merged_into != nullptr) set = set->merged_into;
  return *set;
}

size_t Memo::set_count() const { return std::ranges::count(sets_, nullptr, &Set::merged_into); }

Rel Memo::add(Rel rel) {
  const auto* subset = rel.as<Subset>();
  Set& set = insert(subset != nullptr ? subset->representative : rel, nullptr);
  require(set, rel.traits());
  return b_.require(set.representative, rel.traits());
}

void Memo::add_equivalent(Rel known, Rel rel) {
  if (rel.is<Subset>()) {
    Set& other = find(add(rel));
    merge(find(known), other);
  } else {
    insert(rel, &find(known));
  }
  if (costs_are_stale_) recompute_costs();
}

Memo::Set& Memo::insert(Rel rel, Set* equivalent) {
  if (!set_of_.contains(rel)) rel = b_.with_inputs(rel, map_to_vector(rel.inputs(), [&](Rel in) { return add(in); }));
  if (set_of_.contains(rel)) {
    if (equivalent != nullptr) merge(find(rel), *equivalent);
    return find(rel);
  }

  assert(equivalent != nullptr || rel.traits().is_logical());
  Set& set = equivalent != nullptr ? *equivalent : sets_.emplace_back(Set{.representative = rel});
  set_of_.emplace(rel, &set);
  for (Rel input : rel.inputs()) find(input).parents.push_back(rel);
  if (rel.traits().is_logical()) {
    set.logical.push_back(rel);
    listener_.on_logical(set, rel);
  } else {
    set.physical.push_back(rel);
    propagate_costs({rel});
  }
  return set;
}

void Memo::require(Set& set, const Traits& traits) {
  if (traits.is_logical() || std::ranges::count(set.subsets, traits, &Winner::traits) > 0) return;
  set.subsets.push_back({.traits = traits});
  propagate_costs(set.physical);
  listener_.on_required(set, traits);
}

void Memo::merge(Set& a, Set& b) {
  if (&a == &b) return;
  // The older set stays, so that a representative never has its own set among its inputs.
  auto position = [&](const Set& set) { return std::ranges::find(sets_, set.representative, &Set::representative); };
  auto [kept, gone] = position(a) < position(b) ? std::tie(a, b) : std::tie(b, a);
  gone.merged_into = &kept;
  costs_are_stale_ = true;
  append_all(kept.physical, gone.physical);
  append_all(kept.parents, gone.parents);
  for (const Winner& subset : gone.subsets) {
    if (std::ranges::count(kept.subsets, subset.traits, &Winner::traits) == 0) kept.subsets.push_back(subset);
  }
  append_all(kept.logical, gone.logical);
  for (Rel rel : kept.logical) listener_.on_logical(kept, rel);

  // Parents that differed only in these two inputs are now the same expression, so their sets merge in turn.
  for (Rel parent : gone.parents) {
    Rel renamed = b_.with_inputs(parent, map_to_vector(parent.inputs(), [&](Rel input) { return add(input); }));
    auto [entry, is_new] = set_of_.emplace(renamed, &find(parent));
    if (!is_new) merge(find(renamed), find(parent));
  }
}

const Memo::Winner& Memo::winner_of(Rel subset) const {
  return *std::ranges::find(find(subset).subsets, subset.traits(), &Winner::traits);
}

Cost Memo::best_cost(Rel subset) const { return subset.traits().is_logical() ? infinite_cost : winner_of(subset).cost; }

Cost Memo::cost_of(Rel physical) const {
  Cost inputs = 0;
  for (Rel input : physical.inputs()) inputs += best_cost(input);
  if (inputs == infinite_cost) return infinite_cost;
  Cost own = physical.traits().convention->cost(physical, metadata_.rows(find(physical).representative), metadata_);
  assert(own >= 0);
  return inputs + own;
}

// Only a strictly lower cost wins, so an enforcer never becomes its own input.
void Memo::propagate_costs(std::vector<Rel> changed) {
  for (size_t next = 0; next < changed.size(); ++next) {
    Rel rel = changed[next];
    Cost cost = cost_of(rel);
    Set& set = find(rel);
    bool improved = false;
    for (Winner& subset : set.subsets) {
      if (cost >= subset.cost || !rel.traits().satisfies(subset.traits)) continue;
      subset.best = rel;
      subset.cost = cost;
      improved = true;
    }
    if (!improved) continue;
    std::ranges::copy_if(set.parents, std::back_inserter(changed),
                         [](Rel parent) { return !parent.traits().is_logical(); });
  }
}

// A merge changes a set's estimates, so costs may rise, which propagation alone would miss.
void Memo::recompute_costs() {
  std::vector<Rel> all;
  for (Set& set : sets_) {
    if (set.merged_into != nullptr) continue;
    for (Winner& subset : set.subsets) subset = {.traits = subset.traits};
    append_all(all, set.physical);
  }
  propagate_costs(std::move(all));
  costs_are_stale_ = false;
}

Rel Memo::best_plan(Rel subset) const {
  std::optional<Rel> best = winner_of(subset).best;
  if (!best) throw SqlError(sqlstate::internal_error, "no plan: {}", why_no_plan(find(subset), subset.traits()));
  return b_.with_inputs(*best, map_to_vector(best->inputs(), [&](Rel input) { return best_plan(input); }));
}

std::string Memo::why_no_plan(const Set& set, const Traits& traits) const {
  for (Rel input : set.representative.inputs()) {
    for (const Winner& subset : find(input).subsets) {
      if (!subset.best && subset.traits.convention == traits.convention) return why_no_plan(find(input), subset.traits);
    }
  }
  return fmt::format("no rule gives {} in {}{}", set.representative.kind().name, traits.convention->name(),
                     traits.order.empty() ? "" : " by " + to_string(traits.order, b_.columns()));
}

}  // namespace tufa
