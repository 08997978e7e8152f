#pragma once

#include "conventions/enumerable/row_order.h"
#include "core/spill.h"
#include "optimizer/algebra/operators.h"

namespace tufa {

struct RowRange {
  uint32_t begin = 0;
  uint32_t end = 0;

  uint32_t size() const { return end > begin ? end - begin : 0; }
  bool operator==(const RowRange&) const = default;
};

/// Whole partitions of a window's input, in order. They are in pages of a full batch each, which may be on disk.
class WindowRows {
 public:
  static constexpr uint32_t page_rows = max_batch_rows;

  WindowRows(const Execution& execution, const Window& window, const ColumnList& layout);

  /// Takes the batch's rows, but stops before its last partition unless that is the first of all. Returns how many.
  size_t add(const Batch& batch);
  /// Comes after the last `add`.
  void finish();

  const Window& window() const { return window_; }
  size_t position(ColumnId column) const { return position_of(column, layout_); }
  uint32_t size() const { return starts_peers_.size(); }
  /// Its vectors hold just its rows.
  const Batch& page(uint32_t number);
  // For each row, whether it is the first.
  const std::vector<bool>& starts_partition() const { return starts_partition_; }
  const std::vector<bool>& starts_peers() const { return starts_peers_; }

 private:
  const Window& window_;
  const ColumnList& layout_;
  std::vector<TypeId> types_;
  RowOrder by_partition_;
  RowOrder by_order_;
  std::vector<bool> starts_partition_;
  std::vector<bool> starts_peers_;
  std::optional<Batch> last_row_;
  RowBuffer open_page_;
  BatchStore pages_;
  std::deque<std::pair<uint32_t, Batch>> recent_pages_;
  Reservation memory_;
};

/// Reads one column, a page at a time.
class ColumnCursor {
 public:
  struct Cell {
    const Vector& vector;
    uint32_t index;

    bool is_null() const { return vector.is_null(index); }
    template <class T>
    T get() const {
      return vector.get<T>(index);
    }
  };

  ColumnCursor(WindowRows& rows, ColumnId column) : rows_(&rows), position_(rows.position(column)) {}

  /// It lasts until the next call.
  Cell operator[](uint32_t row) { return {*page_with(row), row % WindowRows::page_rows}; }
  const VectorPtr& page_with(uint32_t row) {
    if (const uint32_t wanted = row / WindowRows::page_rows; page_ == nullptr || wanted != number_)
      page_ = rows_->page(number_ = wanted).columns[position_].vector;
    return page_;
  }

 private:
  WindowRows* rows_;
  size_t position_;
  uint32_t number_ = 0;
  VectorPtr page_;
};

/// Walks over partitions, or over groups of peers. It only moves on.
class RunCursor {
 public:
  explicit RunCursor(const std::vector<bool>& starts) : starts_(starts) {}

  RowRange run_with(uint32_t row) {
    while (row >= run_.end) step();
    return run_;
  }
  /// Of the run that it is on, from 1.
  int64_t number() const { return number_; }
  /// The first row of that run, or the number of rows if there is none.
  uint32_t start_of(int64_t number);

 private:
  void step();

  const std::vector<bool>& starts_;
  RowRange run_;
  int64_t number_ = 0;
};

}  // namespace tufa
