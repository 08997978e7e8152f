#pragma once

#include "conventions/enumerable/hash_parts.h"
#include "conventions/enumerable/running_calls.h"

namespace tufa {

/// One grouping by hash. Its batches have the keys, then the calls.
///
/// Once memory is full it takes in no new groups. The rows of the others wait on disk, in parts that are then grouped
/// one at a time in the same way.
class HashGrouping {
 public:
  HashGrouping(Execution& execution, Evaluator& evaluator, ColumnList keys, std::span<const AggregateCall> calls,
               size_t depth = 0);

  void add(const Batch& batch);
  /// Nothing may be added once this has been called.
  std::optional<Batch> next();
  /// The same, but it leaves the groups on disk for `next`.
  std::optional<Batch> next_from_memory();

  size_t memory_bytes() const { return memory_.bytes(); }
  bool has_spilled() const { return waiting_.has_value(); }
  /// Adds the rows of the groups that it has so far to `calls`, and not to itself. Returns the other rows. Several
  /// threads may call this at once.
  std::vector<uint32_t> add_known(Evaluator& evaluator, const Batch& batch, RunningCalls& calls) const;
  void merge(RunningCalls& calls) { calls_->merge(calls, groups_.size()); }

 private:
  std::optional<Batch> next_from_disk();

  Execution& execution_;
  Evaluator& evaluator_;
  ColumnList keys_;
  std::span<const AggregateCall> aggregates_;
  size_t depth_;
  ColumnPicker pick_keys_;

  KeyTable groups_;
  std::optional<RunningCalls> calls_;
  Reservation memory_;
  size_t position_ = 0;

  std::optional<HashParts> waiting_;
  size_t next_part_ = 0;
  std::unique_ptr<HashGrouping> of_part_;
};

}  // namespace tufa
