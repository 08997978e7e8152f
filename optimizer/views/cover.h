#pragma once

#include "optimizer/views/answer.h"

namespace tufa {

/// One way in which a view's inputs are among a question's.
struct Cover {
  /// For a question that needs no rows which the view lacks.
  std::optional<Answer> answer(const Question& question) const;

  Asker& asker;
  const Materialization& view;
  Rel stored;
  const Block& of_view;
  const Pairing& pairing;
  const Pairing::Partners& partners;
};

/// What an Aggregate and a GroupingSets have in common.
struct Grouped {
  static Grouped of(Rel rel);

  /// The same grouping of another input, which has the keys as `new_keys`. The results of the calls are left to the
  /// caller.
  Answer over(Builder& b, Rel input, const ColumnList& new_keys, std::vector<AggregateCall> steps) const;

  ColumnList keys;
  std::vector<AggregateCall> calls;
  const GroupingSets* sets = nullptr;
};

/// New columns for the values, each like the one that it is assigned to.
ColumnList computed_over(Builder& b, Rel& rel, std::span<const Assignment> values);

}  // namespace tufa
