#include "conventions/enumerable/window_frames.h"
#include "core/error.h"
#include "core/lists.h"

namespace tufa {
namespace {

class WindowCallRun {
 public:
  WindowCallRun(Execution& execution, const Partitions& input, const WindowCall& call)
      : execution_(execution),
        input_(input),
        call_(call),
        name_(call.function->name),
        size_(input.rows.size()),
        frames_(input, call.frame),
        args_(map_to_vector(call.args, [&](ColumnId arg) { return &input.column(arg); })),
        out_(execution.columns[call.column].type.id, size_),
        memory_(execution.memory, "a window function") {}

  WindowResult compute() && {
    if (call_.function->is_aggregate()) {
      const bool only_grows =
          call_.frame.start.side == Frame::Side::unbounded && call_.frame.exclusion == Frame::Exclusion::none;
      only_grows || !call_.function->merges ? aggregate_row_by_row() : aggregate_by_tree();
    } else if (name_ == "lag" || name_ == "lead") {
      neighbours(name_ == "lag" ? -1 : 1);
    } else if (name_.ends_with("_value")) {
      values_in_frames();
    } else if (name_ == "ntile") {
      tiles();
    } else {
      ranks();
    }
    return {std::make_shared<const Vector>(std::move(out_)), std::move(positions_)};
  }

 private:
  template <class Measure>
  void append_for_each_row(Measure measure) {
    for (uint32_t row = 0; row < size_; ++row)
      out_.append(measure(row, input_.partition_of(row), input_.peers_of(row)));
  }

  void ranks() {
    using R = RowRange;
    if (name_ == "row_number")
      return append_for_each_row([](int64_t row, R all, R /*peers*/) { return row - all.begin + 1; });
    if (name_ == "rank")
      return append_for_each_row([](int64_t /*row*/, R all, R peers) { return int64_t{peers.begin} - all.begin + 1; });
    if (name_ == "dense_rank")
      return append_for_each_row([&](int64_t row, R all, R /*peers*/) {
        return int64_t{input_.group_number[row]} - input_.group_number[all.begin] + 1;
      });
    if (name_ == "cume_dist")
      return append_for_each_row(
          [](int64_t /*row*/, R all, R peers) { return static_cast<double>(peers.end - all.begin) / all.size(); });
    append_for_each_row([](int64_t /*row*/, R all, R peers) {
      return static_cast<double>(peers.begin - all.begin) / std::max(all.size() - 1, 1U);
    });
  }

  // The first tiles are larger by one.
  void tiles() {
    for (uint32_t row = 0; row < size_; ++row) {
      const RowRange all = input_.partition_of(row);
      if (args_[0]->is_null(all.begin)) {
        out_.append_null();
        continue;
      }
      const int64_t count = args_[0]->get<int32_t>(all.begin);
      if (count <= 0)
        throw SqlError(sqlstate::invalid_argument_for_ntile, "argument of ntile must be greater than zero");
      const int64_t small = all.size() / count;
      const int64_t larger = all.size() % count;
      const int64_t place = row - all.begin;
      out_.append(
          static_cast<int32_t>(1 + (place < larger * (small + 1) ? place / (small + 1) : (place - larger) / small)));
    }
  }

  void copy(const Vector& from, uint32_t row) { out_.append(from, {&row, 1}); }

  void neighbours(int64_t direction) {
    for (uint32_t row = 0; row < size_; ++row) {
      const RowRange all = input_.partition_of(row);
      const int64_t other = row + direction * args_[1]->get<int32_t>(row);
      if (args_[1]->is_null(row)) {
        out_.append_null();
      } else {
        other >= all.begin&& other < all.end ? copy(*args_[0], other) : copy(*args_[2], row);
      }
    }
  }

  /// Counted from 1. It is 0, which no row has, for a NULL.
  int64_t place_wanted(const FrameRows& frame, uint32_t row) const {
    if (name_ != "nth_value") return name_ == "first_value" ? 1 : frame[0].size() + frame[1].size() + frame[2].size();
    if (args_[1]->is_null(row) || args_[1]->get<int32_t>(row) > 0) return args_[1]->get<int32_t>(row);
    throw SqlError(sqlstate::invalid_argument_for_nth_value, "argument of nth_value must be greater than zero");
  }

  void values_in_frames() {
    for (uint32_t row = 0; row < size_; ++row) {
      const FrameRows frame = frames_.rows_for(row);
      int64_t place = place_wanted(frame, row);
      for (RowRange part : frame) {
        if (place > 0 && place <= part.size()) copy(*args_[0], part.begin + place - 1);
        place -= part.size();
      }
      if (out_.size() == row) out_.append_null();
    }
  }

  std::unique_ptr<Accumulator> new_accumulator(size_t groups) const {
    std::unique_ptr<Accumulator> made = call_.function->make_accumulator(execution_.environment);
    made->resize(groups);
    return made;
  }

  template <class GroupOf>
  void add_rows(Accumulator& accumulator, RowRange range, GroupOf group_of) {
    const Vector* filter = call_.filter ? &input_.column(*call_.filter) : nullptr;
    for (uint32_t row = range.begin; row < range.end;) {
      execution_.cancellation.check();
      std::vector<uint32_t> rows;
      for (; row < range.end && rows.size() < max_batch_rows; ++row) {
        if (filter == nullptr || filter->get<bool>(row)) rows.push_back(row);
      }
      const std::vector<uint32_t> groups = map_to_vector(rows, group_of);
      const Selection selected(std::move(rows));
      // The buffer outlives the columns, so they need not own its vectors.
      accumulator.add(
          map_to_vector(args_, [&](const Vector* arg) { return Column(VectorPtr(VectorPtr(), arg), selected); }),
          groups);
    }
  }

  /// Goes on from the last row's frame where this one only has more rows at its end.
  void aggregate_row_by_row() {
    std::unique_ptr<Accumulator> accumulator;
    FrameRows last;
    for (uint32_t row = 0; row < size_; ++row) {
      FrameRows missing = frames_.rows_for(row);
      const FrameRows before = std::exchange(last, missing);
      positions_.push_back(out_.size() - (row > 0 && last == before ? 1 : 0));
      if (positions_.back() < out_.size()) continue;
      if (row > 0 && call_.frame.exclusion == Frame::Exclusion::none && before[0].begin == last[0].begin &&
          before[0].end <= last[0].end) {
        missing[0].begin = std::max(before[0].begin, before[0].end);
      } else {
        accumulator = new_accumulator(1);
      }
      for (RowRange part : missing) add_rows(*accumulator, part, [](uint32_t /*row*/) { return 0U; });
      accumulator->finish(0, 1, out_);
      if (out_.size() % 64 == 1) memory_.resize(out_.heap_bytes());
    }
  }

  // A segment tree: node n + i is row i, and node i is nodes 2i and 2i + 1. Any frame is a few of these.
  void aggregate_by_tree() {
    const std::unique_ptr<Accumulator> tree = new_accumulator(size_t{2} * size_);
    memory_.resize(tree->heap_bytes());
    add_rows(*tree, {0, size_}, [&](uint32_t row) { return size_ + row; });
    for (size_t node = size_ - 1; node > 0; --node) {
      for (size_t child : {2 * node, 2 * node + 1}) tree->merge(node, *tree, child);
    }
    const std::unique_ptr<Accumulator> total = new_accumulator(0);
    std::vector<size_t> from_the_right;
    for (uint32_t row = 0; row < size_; ++row) {
      if (row % max_batch_rows == 0) execution_.cancellation.check();
      total->resize(1);
      for (RowRange part : frames_.rows_for(row)) {
        for (size_t low = size_t{size_} + part.begin, high = size_t{size_} + part.end; low < high;
             low /= 2, high /= 2) {
          if (low % 2 == 1) total->merge(0, *tree, low++);
          if (high % 2 == 1) from_the_right.push_back(--high);
        }
        for (; !from_the_right.empty(); from_the_right.pop_back()) total->merge(0, *tree, from_the_right.back());
      }
      total->finish(0, 1, out_);
      total->resize(0);
    }
  }

  Execution& execution_;
  const Partitions& input_;
  const WindowCall& call_;
  std::string_view name_;
  uint32_t size_;
  FrameFinder frames_;
  std::vector<const Vector*> args_;
  Vector out_;
  std::vector<uint32_t> positions_;
  Reservation memory_;
};

}  // namespace

Column WindowResult::column(const Selection& rows) const {
  return {values, positions.empty()
                      ? rows
                      : Selection(map_to_vector(rows.indices(), [&](uint32_t row) { return positions[row]; }))};
}

WindowResult compute_window_call(Execution& execution, const Partitions& input, const WindowCall& call) {
  return WindowCallRun(execution, input, call).compute();
}

}  // namespace tufa
