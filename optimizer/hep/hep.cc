#include "optimizer/hep/hep.h"

#include "core/lists.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {
namespace {

class Rewriter {
 public:
  Rewriter(Builder& b, const Rules& rules, const Cancellation& cancellation)
      : rules_(rules), cancellation_(cancellation), metadata_(b.columns()), match_{b, metadata_} {}

  Rel rewrite(Rel rel) {
    if (auto done = rewritten_.find(rel); done != rewritten_.end()) return done->second;
    cancellation_.check();
    Rel result = match_.b.with_inputs(rel, map_to_vector(rel.inputs(), [&](Rel input) { return rewrite(input); }));
    if (std::optional<Rel> changed = apply_a_rule(result)) result = rewrite(*changed);
    rewritten_.emplace(rel, result);
    rewritten_.emplace(result, result);
    return result;
  }

 private:
  std::optional<Rel> apply_a_rule(Rel rel) {
    Rel below = rel.inputs().empty() ? rel : rel.inputs()[0];
    for (const Rule& rule : rules_) {
      if (rule.top != &rel.kind() || (rule.below != nullptr && rule.below != &below.kind())) continue;
      std::vector<Rel> results = rule.apply(match_, rel, below);
      if (!results.empty() && results[0] != rel) return results[0];
    }
    return std::nullopt;
  }

  const Rules& rules_;
  const Cancellation& cancellation_;
  Metadata metadata_;
  Match match_;
  std::unordered_map<Rel, Rel> rewritten_;
};

}  // namespace

Rel rewrite(Builder& b, Rel root, const Rules& rules, const Cancellation& cancellation) {
  return Rewriter(b, rules, cancellation).rewrite(root);
}

Rel prune_columns(Builder& b, Rel rel, const ColumnSet& wanted) {
  rel = b.narrowed(rel, wanted);
  if (const auto* project = rel.as<Project>(); project != nullptr && project->computed.empty()) {
    return prune_columns(b, project->input, wanted);
  }
  ColumnSet needed = wanted | rel.op().reads();
  return b.with_inputs(rel, map_to_vector(rel.inputs(), [&](Rel input) { return prune_columns(b, input, needed); }));
}

}  // namespace tufa
