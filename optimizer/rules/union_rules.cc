#include "core/lists.h"
#include "optimizer/rules/rules.h"

namespace tufa {
namespace {

// One union of many inputs, so that one merge can take them all.
Rel merge_unions(Builder& b, const Union& top) {
  Union merged{.outputs = top.outputs};
  for (size_t i = 0; i < top.inputs.size(); ++i) {
    const auto* nested = top.inputs[i].as<Union>();
    if (nested == nullptr) {
      merged.inputs.push_back(top.inputs[i]);
      merged.sources.push_back(top.sources[i]);
      continue;
    }
    for (size_t j = 0; j < nested->inputs.size(); ++j) {
      merged.inputs.push_back(nested->inputs[j]);
      merged.sources.push_back(
          map_to_vector(top.sources[i], [&](ColumnId column) { return nested->source_of(column, j); }));
    }
  }
  return b.make(merged);
}

}  // namespace

Rules union_rules() { return {rule("merge_unions", merge_unions)}; }

}  // namespace tufa
