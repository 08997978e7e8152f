#pragma once

#include "optimizer/views/answer.h"

namespace tufa {

/// The query with the answer in the place of one of its subtrees. A table's column means more to a source than its
/// value, its collation for one, so what was above the subtree reads the answer's columns in their stead.
Query with_answer(Builder& b, Query query, Rel subtree, const Answer& answer);

}  // namespace tufa
