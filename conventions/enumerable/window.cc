#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/enumerable/window_frames.h"
#include "core/lists.h"

namespace tufa {
namespace {

/// Holds the partitions that are complete so far, and the start of the next.
class WindowStream final : public Stream {
 public:
  WindowStream(Execution& execution, const Window& window, const ColumnList& wanted)
      : execution_(execution),
        window_(window),
        layout_(((ColumnSet(wanted) & window.input.columns()) | window.reads()).list()),
        by_partition_(window.partition, layout_, execution.columns),
        pick_(concatenated(layout_, map_to_vector(window.calls, &WindowCall::column)), wanted),
        input_(execution.open(window.input, layout_)),
        open_(execution.types_of(layout_)),
        memory_(execution.memory, "a window") {}

  std::optional<Batch> next() override {
    if ((!done_ || position_ == done_->rows.size()) && !take_partitions()) return std::nullopt;
    const Selection rows = Selection::range(position_, std::min(max_batch_rows, done_->rows.size() - position_));
    position_ += rows.size();
    Batch batch = done_->rows.select(rows);
    for (const WindowResult& result : results_) batch.columns.push_back(result.column(rows));
    return pick_(batch);
  }

 private:
  static constexpr size_t bookkeeping_per_row = 16;

  /// Where the batch's last partition starts, unless that is before the batch.
  std::optional<size_t> last_start(const Batch& batch) const {
    for (size_t row = batch.rows - 1; row > 0; --row) {
      if (by_partition_.compare(batch, row - 1, batch, row) != 0) return row;
    }
    const bool goes_on =
        open_.size() == 0 || by_partition_.compare(open_.select(Selection::range(0, 1)), 0, batch, 0) == 0;
    return goes_on ? std::nullopt : std::optional<size_t>(0);
  }

  bool take_partitions() {
    done_.reset();
    results_.clear();
    RowBuffer rest(execution_.types_of(layout_));
    for (std::optional<Batch> batch; rest.size() == 0 && (batch = input_->next());) {
      const size_t cut = last_start(*batch).value_or(batch->rows);
      open_.append(batch->slice(0, cut));
      rest.append(batch->slice(cut, batch->rows - cut));
      memory_.resize(open_.heap_bytes() + open_.size() * bookkeeping_per_row);
    }
    if (open_.size() == 0) return false;
    done_.emplace(execution_, window_, layout_, std::exchange(open_, std::move(rest)));
    for (const WindowCall& call : window_.calls) {
      results_.push_back(compute_window_call(execution_, *done_, call));
      memory_.resize(memory_.bytes() + results_.back().values->heap_bytes());
    }
    position_ = 0;
    return true;
  }

  Execution& execution_;
  const Window& window_;
  ColumnList layout_;
  RowOrder by_partition_;
  ColumnPicker pick_;
  StreamPtr input_;
  RowBuffer open_;
  std::optional<Partitions> done_;
  std::vector<WindowResult> results_;
  size_t position_ = 0;
  Reservation memory_;
};

Cost window_cost(const Window& window, double rows, Metadata& /*metadata*/) {
  return rows * (costs::store_row + costs::compare_rows * static_cast<double>(window.calls.size()));
}

Rel implement_window(Match& match, const Window& window) {
  const Traits ordered = match.required.ordered_by(window.whole_order());
  return match.b.implement(window, ordered, ordered);
}

}  // namespace

void add_window(Enumerable& engine) {
  engine.define<Window, WindowStream>(window_cost);
  engine.add_rule("implement_window", implement_window);
}

}  // namespace tufa
