#include "conventions/enumerable/window_frames.h"
#include "core/lists.h"

// Aggregates over frames.

namespace tufa {
namespace {

constexpr uint32_t page_rows = WindowRows::page_rows;

class AggregateRun : public WindowCallRun {
 public:
  AggregateRun(const Execution& execution, WindowRows& input, const WindowCall& call)
      : execution_(execution),
        call_(call),
        type_(execution.columns[call.column].type.id),
        frames_(input, call.frame),
        memory_(execution.memory, "a window function"),
        args_(map_to_vector(call.args, [&](ColumnId arg) { return ColumnCursor(input, arg); })) {
    if (call.filter) filter_.emplace(input, *call.filter);
  }

 protected:
  std::unique_ptr<Accumulator> new_accumulator(size_t groups) const {
    std::unique_ptr<Accumulator> made = call_.function->make_accumulator(execution_.environment);
    made->resize(groups);
    return made;
  }

  template <class GroupOf>
  void add_rows(Accumulator& accumulator, RowRange range, GroupOf group_of) {
    for (uint32_t row = range.begin; row < range.end;) {
      execution_.cancellation.check();
      const uint32_t first = row;
      std::vector<uint32_t> rows;
      std::vector<uint32_t> groups;
      for (; row < range.end && row / page_rows == first / page_rows; ++row) {
        if (filter_ && !(*filter_)[row].get<bool>()) continue;
        rows.push_back(row % page_rows);
        groups.push_back(group_of(row));
      }
      const Selection selected(std::move(rows));
      accumulator.add(map_to_vector(args_, [&](ColumnCursor& arg) { return Column(arg.page_with(first), selected); }),
                      groups);
    }
  }

  const Execution& execution_;
  const WindowCall& call_;
  TypeId type_;
  FrameFinder frames_;
  Reservation memory_;

 private:
  std::vector<ColumnCursor> args_;
  std::optional<ColumnCursor> filter_;
};

/// Goes on from the last row's frame where this one only has more rows at its end.
class RowByRow final : public AggregateRun {
 public:
  using AggregateRun::AggregateRun;

  Column compute(RowRange rows) override {
    auto out = std::make_shared<Vector>(type_);
    std::vector<uint32_t> positions;  // Rows that have one frame share its value.
    for (uint32_t row = rows.begin; row < rows.end; ++row) {
      if (take_frame(frames_.rows_for(row)) || row == rows.begin) {
        accumulator_->finish(0, 1, *out);
        if (out->size() % 64 == 1) memory_.resize(out->heap_bytes() + accumulator_->heap_bytes());
      }
      positions.push_back(out->size() - 1);
    }
    return {std::move(out), Selection(std::move(positions))};
  }

 private:
  /// Returns whether it differs from the last.
  bool take_frame(FrameRows missing) {
    const FrameRows before = std::exchange(last_, missing);
    if (accumulator_ != nullptr && before == last_) return false;
    if (accumulator_ != nullptr && call_.frame.exclusion == Frame::Exclusion::none &&
        before[0].begin == last_[0].begin && before[0].end <= last_[0].end) {
      missing[0].begin = std::max(before[0].begin, before[0].end);
    } else {
      accumulator_ = new_accumulator(1);
    }
    for (RowRange part : missing) add_rows(*accumulator_, part, [](uint32_t /*row*/) { return 0U; });
    return true;
  }

  std::unique_ptr<Accumulator> accumulator_;
  FrameRows last_;
};

/// Node n + i is leaf i, and node i is nodes 2i and 2i + 1. Any range of leaves is a few nodes.
struct SegmentTree {
  void join_leaves() const {
    for (size_t node = leaves - 1; node > 0; --node) {
      for (size_t child : {2 * node, 2 * node + 1}) nodes->merge(node, *nodes, child);
    }
  }

  void add_to(Accumulator& total, size_t first, size_t end) const {
    std::array<size_t, 64> from_the_right;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    size_t count = 0;
    for (size_t low = leaves + first, high = leaves + end; low < high; low /= 2, high /= 2) {
      if (low % 2 == 1) total.merge(0, *nodes, low++);
      if (high % 2 == 1) from_the_right.at(count++) = --high;
    }
    while (count > 0) total.merge(0, *nodes, from_the_right.at(--count));
  }

  std::unique_ptr<Accumulator> nodes;
  size_t leaves = 0;
};

/// For frames that slide: a tree over the pages, and one over the rows of each page that a frame now ends in.
class ByTrees final : public AggregateRun {
 public:
  ByTrees(const Execution& execution, WindowRows& input, const WindowCall& call)
      : AggregateRun(execution, input, call), size_(input.size()) {}

  Column compute(RowRange rows) override {
    Vector out(type_, rows.size());
    const std::unique_ptr<Accumulator> total = new_accumulator(0);
    for (uint32_t row = rows.begin; row < rows.end; ++row) {
      total->resize(1);
      for (RowRange part : frames_.rows_for(row)) add_part(*total, part);
      total->finish(0, 1, out);
      total->resize(0);
    }
    return Column(std::move(out));
  }

 private:
  void add_part(Accumulator& total, RowRange part) {
    if (part.size() == 0) return;
    const uint32_t first = part.begin / page_rows;
    const uint32_t last = (part.end - 1) / page_rows;
    tree_of(first).add_to(total, part.begin % page_rows, std::min(part.end - first * page_rows, page_rows));
    if (last > first + 1) tree_of_pages().add_to(total, first + 1, last);
    if (last > first) tree_of(last).add_to(total, 0, part.end - last * page_rows);
  }

  template <class LeafOf>
  SegmentTree make_tree(RowRange rows, size_t leaves, LeafOf leaf_of) {
    SegmentTree tree{new_accumulator(2 * leaves), leaves};
    add_rows(*tree.nodes, rows, [&](uint32_t row) -> uint32_t { return leaves + leaf_of(row); });
    tree.join_leaves();
    return tree;
  }

  const SegmentTree& tree_of(uint32_t page) {
    constexpr size_t most_trees = 8;
    for (const auto& [number, tree] : of_rows_) {
      if (number == page) return tree;
    }
    if (of_rows_.size() == most_trees) of_rows_.pop_front();
    const RowRange rows{page * page_rows, std::min((page + 1) * page_rows, size_)};
    of_rows_.emplace_back(page, make_tree(rows, rows.size(), [](uint32_t row) { return row % page_rows; }));
    count_memory();
    return of_rows_.back().second;
  }

  const SegmentTree& tree_of_pages() {
    if (of_pages_) return *of_pages_;
    of_pages_ = make_tree({0, size_}, (size_ - 1) / page_rows + 1, [](uint32_t row) { return row / page_rows; });
    count_memory();
    return *of_pages_;
  }

  void count_memory() {
    size_t bytes = of_pages_ ? of_pages_->nodes->heap_bytes() : 0;
    for (const auto& [number, tree] : of_rows_) bytes += tree.nodes->heap_bytes();
    memory_.resize(bytes);
  }

  uint32_t size_;
  std::deque<std::pair<uint32_t, SegmentTree>> of_rows_;
  std::optional<SegmentTree> of_pages_;
};

}  // namespace

std::unique_ptr<WindowCallRun> run_window_aggregate(const Execution& execution, WindowRows& input,
                                                    const WindowCall& call) {
  const bool only_grows =
      call.frame.start.side == Frame::Side::unbounded && call.frame.exclusion == Frame::Exclusion::none;
  if (only_grows || !call.function->merges) return std::make_unique<RowByRow>(execution, input, call);
  return std::make_unique<ByTrees>(execution, input, call);
}

}  // namespace tufa
