#include "optimizer/optimizer.h"

#include "core/lists.h"
#include "optimizer/hep/hep.h"
#include "optimizer/rules/rules.h"
#include "optimizer/volcano/search.h"

namespace tufa {
namespace {

Rules combine(std::initializer_list<Rules> families, const OptimizerOptions& options) {
  Rules rules;
  for (const Rules& family : families) append_all(rules, family);
  if (!options.on_fired) return rules;
  for (Rule& rule : rules) {
    rule.apply = [&options, plain = rule](Match& match, Rel top, Rel below) {
      std::vector<Rel> found = plain.apply(match, top, below);
      if (!found.empty() && found[0] != top) options.on_fired(plain.name);
      return found;
    };
  }
  return rules;
}

}  // namespace

Rel optimize(Builder& b, const Query& query, const Convention& target, const OptimizerOptions& options) {
  const ColumnSet wanted = ColumnSet(query.outputs) | columns_of(query.order);
  const Cancellation& cancellation = options.cancellation;

  Rules normalizing = combine({simplify_rules(), filter_rules(), limit_rules(), union_rules()}, options);
  Rel rel = prune_columns(b, rewrite(b, query.rel, normalizing, cancellation), wanted);
  rel = rewrite(b, rel, combine({join_group_rules()}, options), cancellation);
  rel = search(b, rel, {&target, query.order}, combine({join_order_rules(), options.rules}, options), cancellation);
  // Only now is it known which columns a source needs for its own work, and need not send.
  return prune_columns(b, rel, ColumnSet(query.outputs));
}

}  // namespace tufa
