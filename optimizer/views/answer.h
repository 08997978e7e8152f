#pragma once

#include "optimizer/views/pairing.h"

namespace tufa {

/// A subtree of a query, as a view is asked for it.
struct Question {
  Block block;
  /// An Aggregate or a GroupingSets over the block, or nothing.
  std::optional<Rel> grouping;
  ColumnSet wanted;
};

/// Other operators that give the same rows.
struct Answer {
  Rel rel;
  std::vector<Assignment> values;  // Of the columns that were wanted, in those of `rel`.
  double rows_still_read = 0;      // From the tables that the view does not stand for.
  bool is_partial = false;         // The view lacks some rows, which are read from its tables.
};

/// In the manner of Goldstein and Larson. `stored` is a scan of the view's table.
std::optional<Answer> answer_from(Asker& asker, const Question& question, const Materialization& view, Rel stored);

}  // namespace tufa
