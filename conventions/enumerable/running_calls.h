#pragma once

#include "conventions/enumerable/evaluator.h"
#include "conventions/enumerable/row_buffer.h"
#include "optimizer/algebra/operators.h"

namespace tufa {

/// The state of some aggregate calls, for groups that are numbered from zero.
class RunningCalls {
 public:
  RunningCalls(const Execution& execution, std::span<const AggregateCall> calls);

  /// Adds row `i` of the batch to group `groups[i]`.
  void add(Evaluator& evaluator, const Batch& batch, const Selection& groups, size_t group_count);
  /// Adds a column for each call to `out`, whose rows are the groups from `first_group` on. No rows may be added later.
  void finish(size_t first_group, size_t group_count, Batch& out);
  size_t heap_bytes() const;

 private:
  struct Running {
    const AggregateCall* call;
    std::unique_ptr<Accumulator> accumulator;
    std::optional<KeyTable> seen;   // For DISTINCT: the arguments that each group has had.
    std::optional<RowBuffer> held;  // For ORDER BY: the sort values, the arguments and the group of each row.
  };

  void add_in_order(Running& running) const;

  const Execution* execution_;
  std::vector<Running> running_;
};

}  // namespace tufa
