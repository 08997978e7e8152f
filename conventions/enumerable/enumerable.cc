#include "conventions/enumerable/enumerable.h"

namespace tufa {

Enumerable::Enumerable() : Convention("Enumerable") {
  for (auto add_family :
       {add_aggregates, add_converter, add_expansions, add_filter, add_held_rows, add_joins, add_limit, add_project,
        add_shared_rows, add_sorts, add_streams, add_unions, add_values, add_window}) {
    add_family(*this);
  }
}

Cost Enumerable::cost(Rel rel, double rows, Metadata& metadata) const {
  return operators_.at(&rel.kind()).cost(rel, rows, metadata);
}

std::optional<Rel> Enumerable::pass_down(Match& match, Rel physical) const {
  return operators_.at(&physical.kind()).pass_down(match, physical);
}

Derivation Enumerable::derivation(Rel physical) const { return operators_.at(&physical.kind()).derivation; }

StreamPtr Enumerable::open(Execution& execution, Rel rel, const ColumnList& wanted) const {
  return operators_.at(&rel.kind()).open(execution, rel, wanted);
}

const Enumerable& enumerable() {
  static const Enumerable instance;
  return instance;
}

}  // namespace tufa
