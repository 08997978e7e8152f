#pragma once

#include "conventions/enumerable/evaluator.h"
#include "conventions/enumerable/sorter.h"
#include "optimizer/algebra/operators.h"

namespace tufa {

/// The state of some aggregate calls, for groups that are numbered from zero.
class RunningCalls {
 public:
  RunningCalls(const Execution& execution, std::span<const AggregateCall> calls);

  /// Adds row `i` of the batch to group `groups[i]`.
  void add(Evaluator& evaluator, const Batch& batch, const Selection& groups, size_t group_count);
  /// Whether the results are the same however the rows are shared out among several of these, which are then merged.
  static bool can_merge(std::span<const AggregateCall> calls);
  void merge(RunningCalls& other, size_t group_count);
  /// Adds a column for each call to `out`, whose rows are the groups from `first_group` on. No rows may be added later.
  void finish(size_t first_group, size_t group_count, Batch& out);
  /// Of the groups' own states. It reserves the rest of its memory itself.
  size_t heap_bytes() const;

 private:
  /// For DISTINCT: the arguments that each group has had, as far as memory allows.
  struct Seen {
    Seen(const Execution& execution, std::span<const TypeId> types)
        : keys(types), memory(execution.memory, "an aggregate") {}
    /// The rows that it has not seen. Once it is full, these may repeat.
    Selection unseen(const Batch& rows);

    KeyTable keys;
    Reservation memory;
    bool is_full = false;
  };

  struct Running {
    const AggregateCall* call;
    std::unique_ptr<Accumulator> accumulator;
    std::unique_ptr<Seen> seen;
    /// For ORDER BY, and for DISTINCT once `seen` is full: the sort values, the arguments and the group of each row.
    std::unique_ptr<Sorter> held;
  };

  void hold(Running& running, const Batch& rows) const;
  void add_held(Running& running) const;

  const Execution* execution_;
  std::vector<Running> running_;
};

}  // namespace tufa
