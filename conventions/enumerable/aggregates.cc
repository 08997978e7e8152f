#include "conventions/enumerable/aggregates.h"

#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/enumerable/parallel_grouping.h"
#include "core/lists.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {
namespace {

ColumnList followed_by_calls(ColumnList layout, std::span<const AggregateCall> calls) {
  append_all(layout, map_to_vector(calls, &AggregateCall::column));
  return layout;
}

class HashAggregateStream final : public Stream {
 public:
  HashAggregateStream(Execution& execution, const HashAggregate& group, const ColumnList& wanted)
      : grouping_(execution, group),
        pick_(followed_by_calls(group.keys.list(), group.calls), wanted),
        input_(execution.open(group.input, grouping_.layout())) {}

  std::optional<Batch> next() override {
    if (input_ != nullptr) grouping_.add_all(std::move(input_));
    std::optional<Batch> batch = grouping_.next();
    return batch ? std::optional(pick_(*batch)) : std::nullopt;
  }

 private:
  ParallelGrouping grouping_;
  ColumnPicker pick_;
  StreamPtr input_;
};

class GroupingSetsStream final : public Stream {
 public:
  GroupingSetsStream(Execution& execution, const GroupingSets& sets, const ColumnList& wanted)
      : execution_(execution),
        sets_(sets),
        wanted_(wanted),
        evaluator_(execution, sets.reads().list()),
        input_(execution.open(sets.input, evaluator_.layout())) {
    for (const ColumnSet& keys : sets.sets) groupings_.emplace_back(execution, evaluator_, keys.list(), sets.calls);
  }

  std::optional<Batch> next() override {
    while (std::optional<Batch> batch = input_->next()) {
      for (HashGrouping& grouping : groupings_) {
        execution_.cancellation.check();
        grouping.add(*batch);
      }
    }
    for (; !groupings_.empty(); groupings_.pop_front(), ++number_) {
      if (std::optional<Batch> batch = groupings_.front().next()) {
        return Batch{batch->rows, map_to_vector(wanted_, [&](ColumnId column) { return output(column, *batch); })};
      }
    }
    return std::nullopt;
  }

 private:
  Column output(ColumnId column, const Batch& batch) const {
    if (column == sets_.set_number) return Value::of(number_).repeated(batch.rows);
    const ColumnSet& keys = sets_.sets[number_];
    if (contains(sets_.key_outputs, column)) {
      column = sets_.keys[position_of(column, sets_.key_outputs)];
      if (!keys.contains(column)) return Column::nulls(execution_.columns[column].type.id, batch.rows);
    }
    return batch.columns[position_of(column, followed_by_calls(keys.list(), sets_.calls))];
  }

  Execution& execution_;
  const GroupingSets& sets_;
  ColumnList wanted_;
  Evaluator evaluator_;
  StreamPtr input_;
  std::deque<HashGrouping> groupings_;
  int32_t number_ = 0;  // Of the first of those.
};

class StreamAggregateStream final : public Stream {
 public:
  StreamAggregateStream(Execution& execution, const StreamAggregate& group, const ColumnList& wanted)
      : execution_(execution),
        group_(group),
        evaluator_(execution, group.reads().list()),
        key_types_(execution.types_of(group.keys.list())),
        same_keys_(Ordering(key_types_.size()), key_types_),
        pick_keys_(evaluator_.layout(), group.keys.list()),
        pick_(followed_by_calls(group.keys.list(), group.calls), wanted),
        input_(execution.open(group.input, evaluator_.layout())),
        keys_(key_types_),
        calls_(execution, group.calls),
        memory_(execution.memory, "an aggregate") {}

  // A batch's last group may go on in the next, so it starts a new state, and the groups before it are given out.
  std::optional<Batch> next() override {
    while (std::optional<Batch> batch = input_->next()) {
      std::vector<uint32_t> starts = group_starts(pick_keys_(*batch));
      if (starts.empty()) {
        add(*batch, starts);
        continue;
      }
      const size_t last = starts.back();
      starts.pop_back();
      add(batch->slice(0, last), starts);
      std::optional<Batch> done = take_groups();
      add(batch->slice(last, batch->rows - last), {0});
      if (done) return done;
    }
    return take_groups();
  }

 private:
  std::vector<uint32_t> group_starts(const Batch& keys) const {
    std::vector<uint32_t> starts;
    if (keys_.size() == 0 || same_keys_.compare(keys_.select(Selection::range(0, 1)), 0, keys, 0) != 0)
      starts.push_back(0);
    for (size_t row = 1; row < keys.rows; ++row) {
      if (same_keys_.compare(keys, row - 1, keys, row) != 0) starts.push_back(row);
    }
    return starts;
  }

  void add(const Batch& batch, const std::vector<uint32_t>& starts) {
    std::vector<uint32_t> groups(batch.rows);
    for (size_t row = 0, started = 0; row < batch.rows; ++row) {
      if (started < starts.size() && starts[started] == row) ++started;
      groups[row] = keys_.size() + started - 1;
    }
    keys_.append(pick_keys_(batch).select(Selection(starts)));
    calls_.add(evaluator_, batch, Selection(std::move(groups)), keys_.size());
    memory_.resize(keys_.heap_bytes() + calls_.heap_bytes());
  }

  std::optional<Batch> take_groups() {
    if (keys_.size() == 0) return std::nullopt;
    Batch batch = keys_.select(Selection::range(0, keys_.size()));
    calls_.finish(0, batch.rows, batch);
    keys_ = RowBuffer(key_types_);
    calls_ = RunningCalls(execution_, group_.calls);
    return pick_(batch);
  }

  const Execution& execution_;
  const Aggregate& group_;
  Evaluator evaluator_;
  std::vector<TypeId> key_types_;
  RowOrder same_keys_;
  ColumnPicker pick_keys_;
  ColumnPicker pick_;
  StreamPtr input_;
  RowBuffer keys_;  // Between batches, of the one group that is still open.
  RunningCalls calls_;
  Reservation memory_;
};

Cost cost_per_row(std::span<const AggregateCall> calls, Cost finding_its_group) {
  return finding_its_group + costs::evaluate_row * static_cast<double>(calls.size());
}

Cost hash_cost(const HashAggregate& group, double rows, Metadata& metadata) {
  return metadata.rows(group.input) * cost_per_row(group.calls, costs::probe_row) + rows * costs::store_row;
}

Cost stream_cost(const StreamAggregate& group, double /*rows*/, Metadata& metadata) {
  return metadata.rows(group.input) * cost_per_row(group.calls, costs::compare_rows);
}

Cost sets_cost(const GroupingSets& sets, double rows, Metadata& metadata) {
  double additions = metadata.rows(sets.input) * static_cast<double>(sets.sets.size());
  return additions * cost_per_row(sets.calls, costs::probe_row) + rows * costs::store_row;
}

Rel hash_aggregate(Match& match, const Aggregate& group) {
  return match.b.implement(HashAggregate{group}, match.required, match.required);
}

// Any order of the keys will do, so it starts as the required one does.
std::optional<Rel> stream_aggregate(Match& match, const Aggregate& group) {
  if (group.keys.empty()) return std::nullopt;
  Traits traits =
      match.required.ordered_by(match.metadata.restrict_order(group.input, match.required.order, group.keys));
  for (ColumnId key : (group.keys - columns_of(traits.order)).list()) traits.order.push_back({key});
  return match.b.implement(StreamAggregate{group}, traits, traits);
}

std::optional<Rel> stream_in_order(Match& match, const StreamAggregate& group) {
  return stream_aggregate(match, group);
}

}  // namespace

void add_aggregates(Enumerable& engine) {
  engine.define<HashAggregate, HashAggregateStream>(hash_cost);
  engine.define<StreamAggregate, StreamAggregateStream>(stream_cost, {stream_in_order, Derivation::left});
  engine.define<GroupingSets, GroupingSetsStream>(sets_cost);
  engine.add_rule("hash_aggregate", hash_aggregate);
  engine.add_rule("stream_aggregate", stream_aggregate);
  engine.add_rule("implement_grouping_sets", implement_as_it_is<GroupingSets>);
}

}  // namespace tufa
