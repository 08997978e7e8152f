#pragma once

#include "conventions/enumerable/row_order.h"
#include "core/spill.h"

namespace tufa {

/// Sorts any number of rows: in memory if they fit, and otherwise as runs on disk that are then merged. Rows that tie
/// stay as they came.
class Sorter {
 public:
  /// It gives only the first `most_rows`, and holds little more than those.
  Sorter(const Execution& execution, RowOrder order, std::vector<TypeId> types, const char* purpose,
         size_t most_rows = std::numeric_limits<size_t>::max());

  void add(const Batch& batch);
  /// Nothing may be added once this has been called.
  std::optional<Batch> next();

 private:
  using Run = std::vector<SpillFile::Extent>;

  /// Up to a batch of the rows in memory, from that place in their order.
  Batch sorted_batch(size_t first) const;
  void sort_in_memory();
  void drop_rows_past_the_end();
  void write_run();
  StreamPtr merge(std::span<Run> runs) const;
  void finish();

  const Execution& execution_;
  RowOrder order_;
  std::vector<TypeId> types_;
  size_t most_rows_;
  RowBuffer rows_;
  std::vector<uint32_t> sorted_;
  std::optional<Batch> last_kept_;  // Once there have been `most_rows_`: a row that is not before it is not needed.
  Reservation memory_;

  std::shared_ptr<SpillFile> file_;
  std::vector<Run> runs_;
  StreamPtr merged_;
  bool is_finished_ = false;
  size_t given_ = 0;
};

}  // namespace tufa
