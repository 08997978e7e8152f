#include "conventions/cluster/partitioning.h"

#include "optimizer/algebra/operators.h"

namespace tufa {

const Partitioning* Partitioning::in(const Traits& traits) {
  for (const TraitPtr& trait : traits.others) {
    if (const auto* found = dynamic_cast<const Partitioning*>(trait.get())) return found;
  }
  return nullptr;
}

bool Partitioning::passes_through(Rel physical) const {
  const bool moves_no_row =
      physical.is<Filter>() || physical.is<Prefilter>() || physical.is<KeyFilter>() || physical.is<Project>();
  return moves_no_row && physical.inputs()[0].columns().contains(keys_);
}

}  // namespace tufa
