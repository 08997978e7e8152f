#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/enumerable/hash_grouping.h"
#include "conventions/streams/stream_state.h"
#include "core/lists.h"

namespace tufa {
namespace {

/// A grouping for each value of the rising keys, so that a window that closes is given and freed whole.
class Panes final : public OperatorState {
 public:
  Panes(Execution& execution, const WindowedAggregate& group)
      : execution_(execution),
        group_(group),
        evaluator_(execution, group.reads().list()),
        rising_(map_to_vector(group.rising, &Rising::column)),
        pick_rising_(evaluator_.layout(), rising_),
        floors_(execution, group.rising),
        memory_(execution.memory, "a stream's windows") {}

  ColumnList input_layout() const override { return evaluator_.layout(); }
  ColumnList output_layout() const override {
    return concatenated(group_.keys.list(), map_to_vector(group_.calls, &AggregateCall::column));
  }

  void add(const Batch& batch) override {
    const Batch keys = pick_rising_(batch);
    KeyTable distinct(execution_.types_of(rising_));
    const std::vector<uint32_t> numbers = distinct.insert(keys);
    std::vector<std::vector<uint32_t>> rows_by_pane(distinct.size());
    for (uint32_t row = 0; row < batch.rows; ++row) rows_by_pane[numbers[row]].push_back(row);
    for (std::vector<uint32_t>& rows : rows_by_pane) {
      Key key = map_to_vector(keys.columns,
                              [&](const Column& column) { return Value(column.vector->type(), column, rows[0]); });
      if (is_closed(key)) throw floors_.broken_promise();
      panes_.try_emplace(std::move(key), execution_, evaluator_, group_.keys.list(), group_.calls)
          .first->second.add(batch.select(Selection(std::move(rows))));
    }
    memory_.resize(panes_.size() * bytes_beside_a_pane);
  }

  void release(BatchStore& out) override {
    if (!floors_.update()) return;
    for (auto pane = next_closed(panes_.begin()); pane != panes_.end(); pane = next_closed(panes_.erase(pane))) {
      while (const std::optional<Batch> batch = pane->second.next()) out.push_back(*batch);
    }
    memory_.resize(panes_.size() * bytes_beside_a_pane);
  }

  bool is_due() override { return floors_.update() && next_closed(panes_.begin()) != panes_.end(); }

  size_t bytes() const override {
    size_t sum = memory_.bytes();
    for (const auto& [key, pane] : panes_) sum += pane.memory_bytes();
    return sum;
  }

 private:
  static constexpr size_t bytes_beside_a_pane = 1500;

  using Key = std::vector<Value>;
  struct Earlier {
    bool operator()(const Key& a, const Key& b) const {
      return std::ranges::lexicographical_compare(a, b,
                                                  [](const Value& x, const Value& y) { return x.compare(y) < 0; });
    }
  };
  using ByKey = std::map<Key, HashGrouping, Earlier>;

  bool is_closed(const Key& key) const {
    for (size_t i = 0; i < floors_.values().size(); ++i) {
      if (key[i].compare(floors_.values()[i]) < 0) return true;
    }
    return false;
  }

  ByKey::iterator next_closed(ByKey::iterator pane) {
    for (; pane != panes_.end() && !is_closed(pane->first); ++pane) {
      if (rising_.size() == 1) return panes_.end();
    }
    return pane;
  }

  Execution& execution_;
  const WindowedAggregate& group_;
  Evaluator evaluator_;
  ColumnList rising_;
  ColumnPicker pick_rising_;
  Floors floors_;
  ByKey panes_;
  Reservation memory_;
};

Cost panes_cost(const WindowedAggregate& /*group*/, double rows, Metadata& /*metadata*/) {
  return rows * costs::probe_row;
}

}  // namespace

void add_windowed_aggregate(Enumerable& engine) {
  engine.define<WindowedAggregate, RoundStream<Panes>>(panes_cost);
  engine.add_rule("implement_windowed_aggregate", implement_as_it_is<WindowedAggregate>);
}

}  // namespace tufa
