#pragma once

#include "optimizer/algebra/builder.h"

namespace tufa {

/// For `text_comparison = "native"`: makes each test of such a table's text column against constants a column of its
/// scan. No rule can then evaluate it in Tufa or reason about it, so the answer does not depend on the plan.
Rel with_native_tests(Builder& b, Rel rel);

}  // namespace tufa
