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
        pick_(concatenated(layout_, map_to_vector(window.calls, &WindowCall::column)), wanted),
        input_(execution.open(window.input, layout_)) {}

  std::optional<Batch> next() override {
    if (!rows_ || position_ == rows_->size()) take_partitions();
    if (rows_->size() == 0) return std::nullopt;
    Batch batch = rows_->page(position_ / WindowRows::page_rows);
    const RowRange range{position_, position_ + static_cast<uint32_t>(batch.rows)};
    position_ = range.end;
    for (const std::unique_ptr<WindowCallRun>& call : calls_) batch.columns.push_back(call->compute(range));
    return pick_(batch);
  }

 private:
  void take_partitions() {
    calls_.clear();
    rows_.emplace(execution_, window_, layout_);
    position_ = 0;
    for (std::optional<Batch> batch = std::exchange(rest_, std::nullopt); !rest_ && (batch || (batch = input_->next()));
         batch.reset()) {
      if (const size_t taken = rows_->add(*batch); taken < batch->rows)
        rest_ = batch->slice(taken, batch->rows - taken);
    }
    rows_->finish();
    for (const WindowCall& call : window_.calls)
      calls_.push_back(
          (call.function->is_aggregate() ? run_window_aggregate : run_window_function)(execution_, *rows_, call));
  }

  Execution& execution_;
  const Window& window_;
  ColumnList layout_;
  ColumnPicker pick_;
  StreamPtr input_;
  std::optional<Batch> rest_;
  std::optional<WindowRows> rows_;
  std::vector<std::unique_ptr<WindowCallRun>> calls_;
  uint32_t position_ = 0;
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
