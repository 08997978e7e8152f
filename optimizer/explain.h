#pragma once

#include <string>
#include <vector>

#include "optimizer/algebra/rel.h"

namespace tufa {

/// A line for each operator with its convention, inputs indented below it.
std::vector<std::string> explain(Rel plan, const Columns& columns);

}  // namespace tufa
