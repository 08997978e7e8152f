#include "optimizer/hep/hep.h"

#include "core/lists.h"

namespace tufa {
namespace {

class StageRunner {
 public:
  StageRunner(Builder& b, Metadata& metadata, const Stage& stage, const Cancellation& cancellation)
      : b_(b), metadata_(metadata), stage_(stage), cancellation_(cancellation) {}

  Rel bottom_up(Rel rel) {
    if (auto done = rewritten_.find(rel); done != rewritten_.end()) return done->second;
    Rel result = b_.with_inputs(rel, map_to_vector(rel.inputs(), [&](Rel input) { return bottom_up(input); }));
    if (Rel changed = apply_rules(result, std::nullopt); changed != result)
      result = repeats() ? bottom_up(changed) : changed;
    rewritten_.emplace(rel, result);
    if (repeats()) rewritten_.emplace(result, result);
    return result;
  }

  Rel top_down(Rel rel, const ColumnSet& wanted) {
    rel = apply_rules(b_.narrowed(rel, wanted), wanted);
    ColumnSet needed = wanted | rel.op().reads();
    return b_.with_inputs(rel, map_to_vector(rel.inputs(), [&](Rel input) { return top_down(input, needed); }));
  }

 private:
  bool repeats() const { return stage_.repeat == Repeat::to_fixed_point; }

  Rel apply_rules(Rel rel, std::optional<ColumnSet> wanted) {
    cancellation_.check();
    Match match{b_, metadata_, {}, std::move(wanted)};
    for (const Rule& rule : stage_.rules) {
      Rel below = rel.inputs().empty() ? rel : rel.inputs()[0];
      if (rule.top != &rel.kind() || (rule.below != nullptr && rule.below != &below.kind())) continue;
      std::vector<Rel> results = rule.apply(match, rel, below);
      if (results.empty() || results[0] == rel) continue;
      rel = results[0];
      if (repeats()) break;
    }
    return rel;
  }

  Builder& b_;
  Metadata& metadata_;
  const Stage& stage_;
  const Cancellation& cancellation_;
  std::unordered_map<Rel, Rel> rewritten_;
};

}  // namespace

Rel rewrite(Builder& b, Metadata& metadata, Rel root, const ColumnSet& wanted, const Program& program,
            const Cancellation& cancellation) {
  for (const Stage& stage : program) {
    StageRunner runner(b, metadata, stage, cancellation);
    if (stage.order == MatchOrder::bottom_up) {
      root = runner.bottom_up(root);
      continue;
    }
    for (bool goes_on = true; goes_on;) {
      Rel next = runner.top_down(root, wanted);
      goes_on = std::exchange(root, next) != next && stage.repeat == Repeat::to_fixed_point;
    }
  }
  return root;
}

}  // namespace tufa
