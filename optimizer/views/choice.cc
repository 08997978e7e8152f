#include "optimizer/views/choice.h"

namespace tufa {
namespace {

Rel chosen(Match& match, const Choice& choice, size_t input) {
  Traits traits = match.required;
  for (SortKey& key : traits.order) key.column = choice.source_of(key.column, input);
  Project project{match.b.require(choice.inputs[input], traits)};
  for (ColumnId output : choice.outputs) {
    const ColumnId source = choice.source_of(output, input);
    source == output ? project.passed.add(output) : project.computed.push_back({output, match.b.column(source)});
  }
  return match.b.make(project, match.required);
}

class ChoiceEstimates final : public MetadataProvider {
 public:
  std::optional<double> rows(Metadata& metadata, Rel rel) const override {
    return rel.is<Choice>() ? std::optional(metadata.rows(rel.inputs().back())) : std::nullopt;
  }
  std::optional<Cost> least_cost(Metadata& /*metadata*/, Rel rel) const override {
    return rel.is<Choice>() ? std::optional<Cost>(0) : std::nullopt;
  }
};

}  // namespace

// The top-down search takes the last first, and its cost then bounds the others.
Rule choice_rule(const Convention& target) {
  auto choose = [](Match& match, const Subset& set) {
    std::vector<Rel> plans;
    const auto* choice = set.representative.as<Choice>();
    for (size_t input = choice != nullptr ? choice->inputs.size() : 0; input-- > 0;)
      plans.push_back(chosen(match, *choice, input));
    return plans;
  };
  return rule("choose_a_form", choose, &target);
}

std::shared_ptr<const MetadataProvider> choice_estimates() { return std::make_shared<ChoiceEstimates>(); }

}  // namespace tufa
