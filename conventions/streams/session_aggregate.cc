#include <set>

#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/enumerable/running_calls.h"
#include "conventions/streams/stream_state.h"
#include "core/functions/time_windows.h"
#include "core/lists.h"

namespace tufa {
namespace {

/// One open session for each key. A round's rows come by key, and then by time.
class Sessions final : public OperatorState {
 public:
  Sessions(Execution& execution, const SessionAggregate& group)
      : execution_(execution),
        group_(group),
        evaluator_(execution, group.reads().list()),
        pick_keys_(evaluator_.layout(), group.keys.list()),
        time_position_(position_of(group.time.column, evaluator_.layout())),
        gap_(window_length(group.gap.as_constant()->get<Interval>())),
        floors_(execution, {group.time}),
        open_(ByKeys{RowOrder(Ordering(group.keys.list().size()), execution.types_of(group.keys.list()))}),
        ended_(execution.types_of(output_layout())),
        memory_(execution.memory, "a stream's sessions") {}

  ColumnList input_layout() const override { return evaluator_.layout(); }
  ColumnList output_layout() const override {
    return concatenated(concatenated(group_.keys.list(), {group_.start}),
                        map_to_vector(group_.calls, &AggregateCall::column));
  }

  void add(const Batch& batch) override {
    const Batch keys = pick_keys_(batch);
    const Reader<int64_t> times(batch.columns[time_position_]);
    const RowOrder order = open_.key_comp().order;
    for (size_t first = 0, end = 1; first < batch.rows; first = end++) {
      while (end < batch.rows && !ends_session(times[end - 1], times[end], gap_) &&
             order.compare(keys, first, keys, end) == 0)
        ++end;
      const auto entry = session_at(keys.slice(first, 1), times[first]);
      Session& session = entry->second;
      by_last_row_.erase({session.last, &entry->first});
      by_last_row_.emplace(session.last = times[end - 1], &entry->first);
      held_bytes_ -= session.calls.heap_bytes();
      session.calls.add(evaluator_, batch.slice(first, end - first), Selection::repeated(end - first), 1);
      held_bytes_ += session.calls.heap_bytes();
    }
    memory_.resize(held_bytes_ + ended_.heap_bytes());
  }

  void release(BatchStore& out) override {
    for (const bool has_floor = floors_.update(); has_floor && has_one_past_its_gap();)
      close(open_.find(*by_last_row_.begin()->second));
    for (size_t first = 0; first < ended_.size(); first += max_batch_rows)
      out.push_back(ended_.select(Selection::range(first, std::min(max_batch_rows, ended_.size() - first))));
    ended_ = RowBuffer(execution_.types_of(output_layout()));
    memory_.resize(held_bytes_);
  }

  bool is_due() override { return floors_.update() && has_one_past_its_gap(); }
  size_t bytes() const override { return memory_.bytes(); }

 private:
  struct Session {
    int64_t start;
    int64_t last;
    RunningCalls calls;
  };
  struct ByKeys {
    bool operator()(const Batch& a, const Batch& b) const { return order.compare(a, 0, b, 0) < 0; }
    RowOrder order;
  };
  using Open = std::map<Batch, Session, ByKeys>;

  size_t bytes_beside(const Batch& key) const {
    constexpr size_t for_each_part = 200;
    return key.heap_bytes() + for_each_part * (1 + key.columns.size() + group_.calls.size());
  }

  Open::iterator session_at(const Batch& key, int64_t time) {
    if (const auto known = open_.find(key); known != open_.end()) {
      if (!ends_session(known->second.last, time, gap_)) return known;
      close(known);
    }
    const auto added = open_.emplace(key.compacted(), Session{time, time, {execution_, group_.calls}}).first;
    held_bytes_ += bytes_beside(added->first) + added->second.calls.heap_bytes();
    return added;
  }

  void close(Open::iterator entry) {
    auto& [key, session] = *entry;
    held_bytes_ -= bytes_beside(key) + session.calls.heap_bytes();
    Batch row = key;
    row.columns.push_back(Value::of(session.start, execution_.columns[group_.start].type).repeated(1));
    session.calls.finish(0, 1, row);
    ended_.append(row);
    by_last_row_.erase({session.last, &key});
    open_.erase(entry);
  }

  bool has_one_past_its_gap() const {
    return !by_last_row_.empty() && ends_session(by_last_row_.begin()->first, floors_.values()[0].get<int64_t>(), gap_);
  }

  Execution& execution_;
  const SessionAggregate& group_;
  Evaluator evaluator_;
  ColumnPicker pick_keys_;
  size_t time_position_;
  int64_t gap_;
  Floors floors_;
  Open open_;
  std::set<std::pair<int64_t, const Batch*>> by_last_row_;
  RowBuffer ended_;
  size_t held_bytes_ = 0;
  Reservation memory_;
};

Cost sessions_cost(const SessionAggregate& /*group*/, double rows, Metadata& /*metadata*/) {
  return rows * costs::store_row;
}

Rel implement_session_aggregate(Match& match, const SessionAggregate& group) {
  const ColumnList order = concatenated((group.keys - ColumnSet::of(group.time.column)).list(), {group.time.column});
  return match.b.implement(group, match.required, match.required.ordered_by(ascending(order)));
}

}  // namespace

void add_session_aggregate(Enumerable& engine) {
  engine.define<SessionAggregate, RoundStream<Sessions>>(sessions_cost);
  engine.add_rule("implement_session_aggregate", implement_session_aggregate);
}

}  // namespace tufa
