#pragma once

#include <deque>
#include <mutex>

#include "conventions/enumerable/hash_grouping.h"

namespace tufa {

/// A grouping by hash that takes to several threads once its input proves long.
///
/// The groups of the first rows are likely to be the busiest, so each thread keeps states of its own for them, which
/// are merged at the end. All later groups are divided by their keys among parts that have a lock each.
class ParallelGrouping {
 public:
  ParallelGrouping(Execution& execution, const Aggregate& group);

  const ColumnList& layout() const { return evaluator_.layout(); }
  /// Takes all the rows of a stream that `Execution::open` has made.
  void add_all(StreamPtr input);
  /// The keys, then the calls.
  std::optional<Batch> next();

 private:
  struct Part {
    Part(Execution& execution, const Aggregate& group)
        : evaluator(execution, group.reads().list()), grouping(execution, evaluator, group.keys.list(), group.calls) {}

    std::mutex mutex;
    Evaluator evaluator;
    HashGrouping grouping;
  };

  bool may_use_threads() const;
  void add_in_lanes(Stream& input);
  void add_to_parts(const Batch& batch);

  Execution& execution_;
  const Aggregate& group_;
  Evaluator evaluator_;
  ColumnPicker pick_keys_;
  HashGrouping first_;
  std::deque<Part> parts_;
  size_t parts_emptied_ = 0;
};

}  // namespace tufa
