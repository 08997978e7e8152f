#pragma once

#include <exception>

#include "conventions/enumerable/evaluator.h"
#include "conventions/enumerable/joins.h"
#include "conventions/enumerable/row_buffer.h"

namespace tufa {

/// Runs a hash join. With no keys all right rows share one bucket, which makes it a nested loop.
class JoinStream final : public Stream {
 public:
  JoinStream(Execution& execution, const HashJoin& join, const ColumnList& wanted);
  std::optional<Batch> next() override;

 private:
  /// A batch of the left input, and how far its pairs have been made.
  struct Probe {
    Batch batch;
    std::vector<uint32_t> buckets;
    std::vector<bool> matched;
    size_t row = 0;
    size_t within_bucket = 0;
  };

  void hold_right_input();
  void sort_into_buckets(const std::vector<uint32_t>& bucket_of_row);
  Probe start_probe(Batch batch);
  Batch next_matches(Probe& probe);
  Batch unmatched_left(const Probe& probe) const;
  Batch next_unmatched_right();

  Execution& execution_;
  const HashJoin& join_;
  Evaluator left_evaluator_;
  Evaluator right_evaluator_;
  Evaluator pair_evaluator_;
  ColumnPicker pick_;
  StreamPtr right_;  // Before the left, since it is read first.
  StreamPtr left_;

  RowBuffer right_rows_;
  KeyTable keys_;
  std::vector<uint32_t> rows_by_bucket_;
  std::vector<uint32_t> bucket_starts_;
  std::vector<bool> right_matched_;
  std::exception_ptr key_error_;  // Counts only if there is a left row, without which no key would be needed.
  Reservation memory_;

  std::optional<Probe> probe_;
  size_t next_right_row_ = 0;
};

}  // namespace tufa
