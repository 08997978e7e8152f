#include "conventions/enumerable/enumerable.h"

namespace tufa {

Enumerable::Enumerable() : Convention("Enumerable") {
  for (auto add_family : {add_aggregate, add_converter, add_filter, add_joins, add_limit, add_project, add_sorts,
                          add_unions, add_values}) {
    add_family(*this);
  }
}

Cost Enumerable::cost(Rel rel, double rows, Metadata& metadata) const {
  return operators_.at(&rel.kind()).cost(rel, rows, metadata);
}

StreamPtr Enumerable::open(Execution& execution, Rel rel, const ColumnList& wanted) const {
  return operators_.at(&rel.kind()).open(execution, rel, wanted);
}

const Enumerable& enumerable() {
  static const Enumerable instance;
  return instance;
}

}  // namespace tufa
