#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/enumerable/sorter.h"
#include "conventions/streams/stream_state.h"
#include "core/lists.h"

namespace tufa {
namespace {

/// Rows in memory, in their order, in batches that are not too small.
class KeptRows {
 public:
  explicit KeptRows(std::vector<TypeId> types) : types_(std::move(types)) {}

  void push_back(const Batch& batch) {
    constexpr size_t few = 256;
    if (batch.rows == 0) return;
    rows_ += batch.rows;
    Batch added = batch;
    if (!batches_.empty() && batches_.back().rows + batch.rows <= few) {
      RowBuffer both(types_);
      both.append(batches_.back());
      both.append(batch);
      added = both.select(Selection::range(0, both.size()));
      bytes_ -= batches_.back().heap_bytes();
      batches_.pop_back();
    }
    bytes_ += batches_.emplace_back(added.compacted()).heap_bytes();
  }

  std::vector<Batch> take() {
    rows_ = bytes_ = 0;
    return std::exchange(batches_, {});
  }

  const std::vector<Batch>& batches() const { return batches_; }
  size_t rows() const { return rows_; }
  size_t bytes() const { return bytes_; }

 private:
  std::vector<TypeId> types_;
  std::vector<Batch> batches_;
  size_t rows_ = 0;
  size_t bytes_ = 0;
};

class HeldBackRows final : public OperatorState {
 public:
  HeldBackRows(Execution& execution, const Holdback& holdback)
      : execution_(execution),
        history_(holdback.history),
        layout_(holdback.reads().list()),
        until_(execution, holdback.until),
        ranges_(execution, history_ ? history_->ranges : std::vector<Rising>()),
        waiting_(execution.types_of(layout_)),
        given_(execution.types_of(layout_)),
        memory_(execution.memory, "a stream's rows") {}

  ColumnList input_layout() const override { return layout_; }
  ColumnList output_layout() const override { return history_ ? concatenated(layout_, {history_->is_new}) : layout_; }
  size_t bytes() const override { return memory_.bytes(); }
  size_t revisited_rows() const override { return waiting_.rows() + given_.rows(); }

  void add(const Batch& batch) override {
    if (has_complete_rows(batch)) throw until_.broken_promise();
    waiting_.push_back(batch);
    count_memory();
  }

  bool is_due() override {
    return until_.update() &&
           std::ranges::any_of(waiting_.batches(), [&](const Batch& batch) { return has_complete_rows(batch); });
  }

  void release(BatchStore& out) override {
    if (!is_due()) return;
    std::vector<Batch> complete;
    for (const Batch& batch : waiting_.take()) {
      const std::vector<size_t> passed = floors_passed(until_, batch);
      waiting_.push_back(rows_where(batch, [&](size_t row) { return passed[row] == 0; }));
      if (Batch done = rows_where(batch, [&](size_t row) { return passed[row] > 0; }); done.rows > 0)
        complete.push_back(std::move(done));
    }
    if (history_) {
      give_with_history(history_->last_rows > 0 ? sorted(complete) : complete, out);
    } else {
      for (const Batch& batch : complete) out.push_back(batch);
    }
    count_memory();
  }

 private:
  template <class Wanted>
  static Batch rows_where(const Batch& batch, Wanted wanted) {
    std::vector<uint32_t> rows;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      if (wanted(row)) rows.push_back(row);
    }
    return rows.size() == batch.rows ? batch : batch.select(Selection(std::move(rows)));
  }

  /// For each row, how many of the columns are below their floors.
  std::vector<size_t> floors_passed(const Floors& floors, const Batch& batch) const {
    std::vector<size_t> counts(batch.rows);
    for (size_t i = 0; const Value& floor : floors.values()) {
      const Batch column{batch.rows, {batch.columns[position_of(floors.rising()[i++].column, layout_)]}};
      const Selection before = RowOrder(0, floor.type().id).rows_before(column, {1, {floor.repeated(1)}});
      for (const uint32_t row : before.indices()) ++counts[row];
    }
    return counts;
  }

  bool has_complete_rows(const Batch& batch) const {
    return std::ranges::any_of(floors_passed(until_, batch), [](size_t count) { return count > 0; });
  }

  std::vector<Batch> sorted(const std::vector<Batch>& batches) const {
    Sorter sorter(execution_, RowOrder(history_->order, layout_, execution_.columns), execution_.types_of(layout_),
                  "a stream's rows");
    for (const Batch& batch : batches) sorter.add(batch);
    std::vector<Batch> all;
    while (const std::optional<Batch> batch = sorter.next()) all.push_back(batch->compacted());
    return all;
  }

  void give_with_history(const std::vector<Batch>& complete, BatchStore& out) {
    size_t rows_left = given_.rows();
    for (const Batch& batch : complete) rows_left += batch.rows;
    ranges_.update();
    auto give = [&](const Batch& batch, bool is_new) {
      out.push_back({batch.rows, concatenated(batch.columns, {Value::of(is_new).repeated(batch.rows)})});
      const std::vector<size_t> passed = floors_passed(ranges_, batch);
      given_.push_back(rows_where(batch, [&](size_t row) {
        return std::cmp_less_equal(rows_left - row, history_->last_rows) || passed[row] < history_->ranges.size();
      }));
      rows_left -= batch.rows;
    };
    for (const Batch& batch : given_.take()) give(batch, false);
    for (const Batch& batch : complete) give(batch, true);
  }

  void count_memory() { memory_.resize(waiting_.bytes() + given_.bytes()); }

  Execution& execution_;
  const std::optional<Holdback::History>& history_;
  ColumnList layout_;
  Floors until_;
  Floors ranges_;
  KeptRows waiting_;
  KeptRows given_;
  Reservation memory_;
};

Cost holdback_cost(const Holdback& /*holdback*/, double rows, Metadata& /*metadata*/) {
  return rows * costs::store_row;
}

}  // namespace

void add_holdback(Enumerable& engine) {
  engine.define<Holdback, RoundStream<HeldBackRows>>(holdback_cost);
  engine.add_rule("implement_holdback", implement_as_it_is<Holdback>);
}

}  // namespace tufa
