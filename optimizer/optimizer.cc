#include "optimizer/optimizer.h"

#include <fmt/core.h>

#include <set>

#include "core/error.h"
#include "core/lists.h"
#include "optimizer/rules/rules.h"
#include "optimizer/views/choice.h"
#include "optimizer/views/rewritings.h"

namespace tufa {
namespace {

Rules combine(std::initializer_list<Rules> families) {
  Rules rules;
  for (const Rules& family : families) append_all(rules, family);
  return rules;
}

Rules enabled(Rules rules, const OptimizerOptions& options, bool is_rewrite) {
  std::erase_if(rules, [&](const Rule& rule) { return contains(options.disabled_rules, rule.name); });
  std::vector<std::string>* trace = is_rewrite ? options.search.trace : nullptr;
  if (!options.on_fired && trace == nullptr) return rules;
  for (Rule& rule : rules) {
    rule.apply = [&options, trace, plain = rule](Match& match, Rel top, Rel below) {
      std::vector<Rel> found = plain.apply(match, top, below);
      if (found.empty() || found[0] == top) return found;
      if (options.on_fired) options.on_fired(plain.name);
      if (trace != nullptr) trace->push_back(fmt::format("rewrite {} by {}", top.kind().name, plain.name));
      return found;
    };
  }
  return rules;
}

}  // namespace

Program normalizing_program() {
  using enum MatchOrder;
  using enum Repeat;
  const Stage tidy{combine(
      {simplify_rules(), empty_input_rules(), outer_join_rules(), filter_rules(), limit_rules(), union_rules()})};
  const Stage trim{redundancy_rules(), top_down};
  // A subquery that nobody reads is pruned before it can become a join.
  const Stage prune{{}, top_down, once};
  return {
      prune,
      {lateral_guard_rules(), bottom_up, once},
      {combine({simplify_rules(), subquery_rules()})},
      tidy,
      trim,
      {combine({spatial_rules(), inference_rules(), limit_copying_rules()}), top_down, once},
      tidy,
      trim,
      {combine({leftover_subquery_rules(), conditional_sum_rules()}), bottom_up, once},
      {partial_aggregate_rules(), bottom_up, once},
      trim,
      {join_group_rules()},
      {join_edge_rules(), bottom_up, once},
  };
}

std::vector<std::string> OptimizerOptions::rule_names() const {
  Rules all = combine({join_order_rules(), rules});
  for (const Stage& stage : program) append_all(all, stage.rules);
  std::set<std::string> names;
  for (const Rule& rule : all) names.emplace(rule.name);
  return {names.begin(), names.end()};
}

namespace {

/// With no operators of the target's own but those that enforce traits, one source has to do all the work.
std::optional<Plan> plan_in_one_source(Builder& b, Metadata& metadata, Rel rel, const Traits& required, Rules rules,
                                       const SearchOptions& options) {
  const Convention* home = rel.home();
  if (home == nullptr || !home->takes_whole_queries() || !home->can_run(b, rel)) return std::nullopt;
  std::erase_if(rules, [&](const Rule& rule) { return rule.convention == required.convention && !rule.is_enforcer(); });
  try {
    return search(b, metadata, rel, required, rules, options);
  } catch (const SqlError& error) {
    if (error.state != sqlstate::feature_not_supported) throw;
    return std::nullopt;
  }
}

ColumnList wanted_of(const Query& query) {
  return concatenated(query.outputs, map_to_vector(query.order, &SortKey::column));
}

Rel normalized(Builder& b, Metadata& metadata, const Query& query, const OptimizerOptions& options) {
  Program program = options.program;
  for (Stage& stage : program) stage.rules = enabled(std::move(stage.rules), options, true);
  return rewrite(b, metadata, query.rel, ColumnSet(wanted_of(query)), program, options.search.cancellation);
}

// Only after the search is it known which columns a source needs for its own work, and need not send.
Plan pruned(Builder& b, Metadata& metadata, Plan plan, const Query& query, const Convention& target) {
  const Stage prune{{}, MatchOrder::top_down, Repeat::once};
  plan.rel = rewrite(b, metadata, plan.rel, ColumnSet(query.outputs) | target.needs_for_order(plan.rel), {prune});
  return plan;
}

Rules rules_for_the_memo(const OptimizerOptions& options) {
  return enabled(combine({join_order_rules(), options.rules}), options, false);
}

Plan plan_as_written(Builder& b, const Query& query, const Convention& target, const OptimizerOptions& options) {
  Metadata metadata(b.columns(), options.providers);
  const Rel rel = normalized(b, metadata, query, options);
  const Rules rules = rules_for_the_memo(options);
  const Traits required{&target, query.order};
  std::optional<Plan> whole = plan_in_one_source(b, metadata, rel, required, rules, options.search);
  Plan plan = whole ? std::move(*whole) : search(b, metadata, rel, required, rules, options.search);
  return pruned(b, metadata, std::move(plan), query, target);
}

/// All the forms of the query compete in one memo.
Plan plan_any_form(Builder& b, const Query& query, std::vector<Query> forms, const Convention& target,
                   const OptimizerOptions& options) {
  Metadata metadata(b.columns(), concatenated({choice_estimates()}, options.providers));
  forms.push_back(query);
  Choice choice{{.outputs = ColumnSet(wanted_of(query)).list()}};
  const ColumnList wanted = wanted_of(query);
  for (const Query& form : forms) {
    choice.inputs.push_back(normalized(b, metadata, form, options));
    choice.sources.push_back(map_to_vector(choice.outputs, [&, own = wanted_of(form)](ColumnId output) {
      return own[std::ranges::find(wanted, output) - wanted.begin()];
    }));
  }
  const Rules rules = concatenated(rules_for_the_memo(options), {choice_rule(target)});
  Plan plan = pruned(b, metadata, search(b, metadata, b.make(choice), {&target, query.order}, rules, options.search),
                     query, target);
  const bool starts_idle = plan.rel.is<Project>() && plan.rel.as<Project>()->computed.empty();
  return starts_idle ? Plan{plan.rel.inputs()[0], plan.estimate.inputs[0]} : plan;
}

Plan plan_one(Builder& b, const Query& query, const Convention& target, const OptimizerOptions& options) {
  std::vector<Query> forms;
  if (!options.views.empty()) forms = rewritings_of(b, query, options.views, options.search.cancellation);
  if (forms.empty()) return plan_as_written(b, query, target, options);
  Plan plan = plan_any_form(b, query, std::move(forms), target, options);
  auto is_read = [tables = tables_in(plan)](const Materialization* view) { return contains(tables, view->table); };
  if (std::ranges::any_of(options.views, is_read)) return plan;
  // A view that loses leaves the plan as it would have been, such as whole in one source.
  OptimizerOptions quiet = options;
  quiet.search.memo = nullptr;
  return plan_as_written(b, query, target, quiet);
}

void add_tables(const Estimate& estimate, std::vector<TablePtr>& tables) {
  for (const Estimate& input : estimate.inputs) add_tables(input, tables);
  if (const Scan* scan = estimate.logical->as<Scan>(); scan != nullptr && !contains(tables, scan->table))
    tables.push_back(scan->table);
}

void plan_subqueries(Builder& b, Rel rel, const Convention& target, const OptimizerOptions& options,
                     std::vector<SubqueryPlan>& plans) {
  for (Rel input : rel.inputs()) plan_subqueries(b, input, target, options, plans);
  if (rel.traits().convention != &target || target.takes_whole_queries()) return;  // A source plans its own.
  for (Expr expr : subqueries_in(rel.op())) {
    const Subquery& subquery = *expr.as_subquery();
    if (std::ranges::count(plans, &subquery, &SubqueryPlan::subquery) > 0) continue;

    OptimizerOptions own = options;
    own.search.memo = nullptr;
    Plan plan = plan_one(b, {subquery.rel, subquery.outputs().list()}, target, own);
    plans.push_back({&subquery, plan.rel, std::move(plan.estimate)});
    plan_subqueries(b, plan.rel, target, options, plans);
  }
}

}  // namespace

Plan optimize(Builder& b, const Query& query, const Convention& target, const OptimizerOptions& options) {
  Plan plan = plan_one(b, query, target, options);
  plan_subqueries(b, plan.rel, target, options, plan.subqueries);
  return plan;
}

std::vector<TablePtr> tables_in(const Plan& plan) {
  std::vector<TablePtr> tables;
  add_tables(plan.estimate, tables);
  for (const SubqueryPlan& each : plan.subqueries) add_tables(each.estimate, tables);
  return tables;
}

}  // namespace tufa
