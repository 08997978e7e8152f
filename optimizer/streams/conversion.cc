#include "optimizer/streams/conversion.h"

#include <map>

#include "core/error.h"
#include "core/functions/time_windows.h"
#include "core/lists.h"
#include "core/names.h"
#include "optimizer/rules/simplify.h"
#include "optimizer/streams/monotonicity.h"

namespace tufa {
namespace {

constexpr std::string_view as_a_table = "To read a topic as a table here, declare it with stream = false.";

[[noreturn]] void refuse(std::string_view reason, std::string_view hint = "") {
  throw SqlError(sqlstate::feature_not_supported, "{}", reason).with_hint(std::string(hint));
}

/// A part of the query that has rows of a stream.
struct Flow {
  std::vector<Rising> rising_among(const ColumnSet& columns) const {
    std::vector<Rising> found = rising;
    std::erase_if(found, [&](const Rising& each) { return !columns.contains(each.column); });
    return found;
  }

  Rel rel;
  std::vector<Rising> rising;
  /// Keeps each partition's rows in their order through a join. Nothing once they have had to wait.
  std::optional<ColumnId> position;
  bool is_joined = false;
  std::optional<Ordering> limited_in;
};

class StreamConverter {
 public:
  explicit StreamConverter(Builder& b) : b_(b) {}

  Query convert(Query query) {
    std::optional<Flow> flow = flow_of(query.rel, {});
    if (!flow) refuse("SELECT STREAM reads no stream", "Leave STREAM out, or read a table of a Kafka source.");
    put_in_order(*flow, query.order);
    query.rel = flow->rel;
    return query;
  }

 private:
  /// Nothing for a part that reads only tables. Rows that fail one of `hints` are dropped further up.
  std::optional<Flow> flow_of(Rel rel, Conjuncts hints) {
    for (const Expr expr : subqueries_in(rel.op())) {
      if (flow_of(expr.as_subquery()->rel, {}))
        refuse("a subquery cannot read a stream, since it would never have all its rows", as_a_table);
    }
    if (const auto* scan = rel.as<Scan>())
      return scan->table->streaming ? std::optional(of_scan(*scan, hints)) : std::nullopt;
    if (const auto* scan = rel.as<SharedScan>()) return of_shared_scan(*scan);
    if (const auto* with = rel.as<With>()) return of_with(*with, hints);
    if (const auto* join = rel.as<Join>()) return of_join(*join, hints);
    if (const auto* filter = rel.as<Filter>()) {
      hints = hints.followed_by(filter->where);
    } else if (!rel.is<Project>() && !rel.is<Expand>() && !rel.is<Lateral>()) {
      hints.clear();
    }
    std::vector<Flow> inputs;
    for (const Rel input : rel.inputs()) {
      if (std::optional<Flow> flow = flow_of(input, hints)) inputs.push_back(std::move(*flow));
    }
    if (inputs.empty()) return std::nullopt;
    if (rel.is<Recursion>()) refuse("a recursive query cannot read a stream", as_a_table);
    if (const auto* all = rel.as<Union>()) return of_union(*all, inputs);
    Flow& flow = inputs[0];
    if (const auto* group = rel.as<Aggregate>()) return of_aggregate(*group, flow);
    if (const auto* sets = rel.as<GroupingSets>()) return of_grouping_sets(*sets, flow);
    if (const auto* window = rel.as<Window>()) return of_window(*window, flow);
    if (const auto* limit = rel.as<Limit>()) return of_limit(*limit, flow);
    flow.rel = b_.with_inputs(rel, {&flow.rel, 1});
    flow.is_joined |= rel.is<Lateral>() || !subqueries_in(rel.op()).empty();
    note_new_columns(rel, flow);
    return flow;
  }

  Flow of_scan(const Scan& scan, const Conjuncts& hints) {
    StreamScan stream{scan.table, scan.outputs};
    for (const Expr hint : simplify(b_, hints)) {
      if (scan.columns().contains(hint.columns())) stream.hints.add(hint);
    }
    auto named = [&](const std::string& name) -> std::optional<ColumnId> {
      const auto found = std::ranges::find(scan.table->columns, name, &TableColumn::name);
      return found != scan.table->columns.end() ? std::optional(scan.outputs[found - scan.table->columns.begin()])
                                                : std::nullopt;
    };
    const std::optional<ColumnId> time = named(scan.table->streaming->event_time);
    stream.watermark = b_.new_column({"watermark", time ? b_.columns()[*time].type : TypeId::timestamptz});
    Flow flow{b_.make(stream), {}, named(scan.table->streaming->position)};
    if (time) flow.rising = {{*time, b_.parameter(stream.watermark)}};
    if (time) event_time_ = b_.columns()[*time].origin->name;
    return flow;
  }

  void note_new_columns(Rel rel, Flow& flow) {
    const std::vector<Rising> before = flow.rising;
    auto note = [&](ColumnId column, const auto& value) {
      if (const std::optional<Expr> floor = floor_of(b_, value, before)) flow.rising.push_back({column, *floor});
    };
    for (const Assignment& each : rel.is<Project>() ? rel.as<Project>()->computed : std::vector<Assignment>()) {
      note(each.column, each.value);
      if (each.value.is_fixed()) constants_.emplace(each.column, each.value);
    }
    // Beside another set, its values could be padded with NULLs.
    if (const auto* expand = rel.as<Expand>(); expand != nullptr && expand->calls.size() == 1)
      note(expand->calls[0].column, expand->calls[0]);
  }

  std::optional<Flow> of_with(With with, const Conjuncts& hints) {
    if (const std::optional<Flow> shared = flow_of(with.left, {})) {
      with.left = shared->rel;
      if (shared->position) with.kept.add(*shared->position);
      shared_.insert_or_assign(with.shared, *shared);
    }
    std::optional<Flow> flow = flow_of(with.right, hints);
    if (!flow) return std::nullopt;
    with.right = flow->rel;
    flow->rel = b_.make(with);
    return flow;
  }

  std::optional<Flow> of_shared_scan(SharedScan scan) {
    if (!shared_.contains(scan.shared)) return std::nullopt;
    Flow flow = shared_.at(scan.shared);
    scan.like = flow.rel;
    flow.rising = renamed(flow, scan.sources, scan.outputs);
    if (flow.position) {
      scan.sources.push_back(*flow.position);
      flow.position = scan.outputs.emplace_back(b_.new_column_like(*flow.position));
    }
    flow.rel = b_.make(scan);
    return flow;
  }

  static std::vector<Rising> renamed(const Flow& flow, const ColumnList& from, const ColumnList& to) {
    std::vector<Rising> rising;
    for (size_t i = 0; i < from.size(); ++i) {
      for (const Rising& each : flow.rising_among(ColumnSet::of(from[i]))) rising.push_back({to[i], each.floor});
    }
    return rising;
  }

  std::optional<Flow> of_join(Join join, const Conjuncts& above) {
    const Conjuncts hints = join.kind == JoinKind::inner ? above.followed_by(join.on) : above;
    const std::optional<Flow> left = flow_of(join.left, hints);
    const std::optional<Flow> right = flow_of(join.right, hints);
    if (!left && !right) return std::nullopt;
    if (left && right) refuse("matching the rows of two streams would have to keep them all", as_a_table);
    if (join.keeps_right() || (right && join.kind != JoinKind::inner)) {
      refuse("the rows of a table cannot wait for a match in a stream, since one might always still come",
             "Use an inner join, or put the stream on the left of a LEFT JOIN.");
    }
    Flow flow = left ? *left : *right;
    (left ? join.left : join.right) = flow.rel;
    flow.rel = b_.make(join);
    flow.is_joined = true;
    return flow;
  }

  Flow of_union(Union all, const std::vector<Flow>& inputs) {
    if (inputs.size() < all.inputs.size()) refuse("a stream can be united only with other streams");
    std::map<ColumnId, std::vector<Expr>> floors;
    for (size_t i = 0; i < inputs.size(); ++i) {
      check_is_not_limited(inputs[i]);
      all.inputs[i] = inputs[i].rel;
      for (const Rising& each : renamed(inputs[i], all.sources[i], all.outputs))
        floors[each.column].push_back(each.floor);
    }
    std::optional<ColumnId> position;
    if (std::ranges::all_of(inputs, [](const Flow& each) { return each.position.has_value(); })) {
      position = all.outputs.emplace_back(b_.new_column_like(*inputs[0].position));
      for (size_t i = 0; i < inputs.size(); ++i) all.sources[i].push_back(*inputs[i].position);
    }
    Flow flow{b_.make(all), {}, position, std::ranges::any_of(inputs, &Flow::is_joined)};
    for (const auto& [column, of_inputs] : floors) {
      if (of_inputs.size() == inputs.size()) flow.rising.push_back({column, b_.call("least", of_inputs)});
    }
    return flow;
  }

  Flow of_aggregate(Aggregate group, const Flow& input) {
    check_is_not_limited(input);
    group.input = input.rel;
    if (const auto* window = input.rel.as<Window>(); window != nullptr && is_of_sessions(*window))
      return of_sessions(group, *window, input);
    const std::vector<Rising> keys = input.rising_among(group.keys);
    if (keys.empty()) {
      refuse(group.calls.empty()
                 ? "DISTINCT on a stream needs a monotonic column, or it would have to remember every row"
                 : "an aggregate of a stream needs a monotonic key, or no group would ever be complete",
             advice("Add tumble({}, interval '1 minute') to the keys."));
    }
    return {b_.make(WindowedAggregate{group, keys}), keys};
  }

  static bool is_of_sessions(const Window& window) {
    return window.calls[0].function->name == function_name::session_start;
  }

  Flow of_sessions(Aggregate group, const Window& window, Flow flow) {
    const WindowCall& call = window.calls[0];
    const std::vector<Rising> time = flow.rising_among(ColumnSet::of(call.args[0]));
    const std::optional<Value> gap = constant(call.args[1]);
    if (time.empty() || !gap)
      refuse("sessions of a stream need a monotonic time and a constant gap",
             advice("Use session({}, interval '1 minute')."));
    window_length(gap->get<Interval>());
    flow.rel = window.input;
    hold_back(flow, time);
    group.input = flow.rel;
    group.keys = group.keys - ColumnSet::of(call.column);
    Flow sessions{b_.make(SessionAggregate{group, call.column, time[0], b_.constant(*gap)})};
    // A session that is still open has a row within the gap.
    const Expr back = b_.constant(Value::of(Interval{.micros = -window_length(gap->get<Interval>())}));
    for (const AggregateCall& each : group.calls) {
      if (each.function->name == "max" && each.args[0].as_column() == time[0].column && each.filter.empty())
        sessions.rising.push_back({each.column, b_.call("+", {time[0].floor, back})});
    }
    return sessions;
  }

  Flow of_grouping_sets(GroupingSets sets, Flow flow) {
    ColumnSet in_all(sets.keys);
    for (const ColumnSet& set : sets.sets) in_all = in_all & set;
    const std::vector<Rising> keys = flow.rising_among(in_all);
    if (keys.empty()) {
      refuse("each grouping set of a stream needs the same monotonic key, or its groups would never be complete",
             advice("Write GROUP BY tumble({}, interval '1 minute'), ROLLUP (...)."));
    }
    hold_back(flow, keys);
    sets.input = flow.rel;
    return {b_.make(sets), renamed({flow.rel, keys}, sets.keys, sets.key_outputs)};
  }

  Flow of_window(Window window, Flow flow) {
    std::optional<Holdback::History> history;
    const bool is_left_to_the_aggregate = is_of_sessions(window);
    const std::vector<Rising> keys = flow.rising_among(columns_of(window.partition));
    if (!is_left_to_the_aggregate && !keys.empty()) {
      hold_back(flow, keys);
    } else if (!is_left_to_the_aggregate) {
      const Rising first =
          leading_key(flow, window.order,
                      "OVER on a stream needs a monotonic key in PARTITION BY, or first in an ascending ORDER BY");
      history = {b_.new_column({"is_new", TypeId::boolean}), window.whole_order()};
      for (const WindowCall& call : window.calls) add_reach(*history, window, call, flow);
      hold_back(flow, {first}, history);
    }
    window.input = flow.rel;
    flow.rel = b_.filter(b_.make(window), history ? b_.column(history->is_new) : Conjuncts());
    return flow;
  }

  void add_reach(Holdback::History& history, const Window& window, const WindowCall& call, const Flow& flow) {
    constexpr std::string_view bounded_frames =
        "Give it a frame such as RANGE interval '1 hour' PRECEDING, or partition it by a monotonic key.";
    using enum Frame::Side;
    const std::string& name = call.function->name;
    const Frame& frame = call.frame;
    const bool has_frame = call.function->is_aggregate() || name.ends_with("_value");
    if (name == "lead" || (has_frame && (frame.end.side == following || frame.end.side == unbounded)))
      refuse(fmt::format("{} of a stream cannot look at rows that are still to come", name), bounded_frames);
    if (name != "lag" && (!has_frame || frame.start.side == unbounded))
      refuse(fmt::format("{} over all earlier rows of a stream would have to keep ever more", name), bounded_frames);
    if (has_frame && frame.start.side == current) return;
    if (has_frame && frame.unit == Frame::Unit::range) {
      const std::vector<Rising> start = flow.rising_among(ColumnSet::of(*frame.start.value));
      if (start.empty()) refuse("the frames of a stream need a constant offset", bounded_frames);
      return history.ranges.push_back({*frame.key, start[0].floor});
    }
    if (has_frame && frame.unit == Frame::Unit::groups) refuse("a stream's frame cannot count GROUPS", bounded_frames);
    if (!window.partition.empty()) {
      refuse(fmt::format("{} by a number of rows would have to keep some for every partition that the stream ever had",
                         name),
             bounded_frames);
    }
    const std::optional<Value> rows = constant(has_frame ? *frame.start.value : call.args[1]);
    if (!rows || rows->integer() < 0) refuse("the frames of a stream need a constant offset, which looks back");
    history.last_rows = std::max(history.last_rows, rows->integer());
  }

  Flow of_limit(Limit limit, Flow flow) {
    put_in_order(flow, limit.order);
    limit.input = flow.rel;
    flow.rel = b_.make(StreamLimit{limit});
    flow.is_joined = false;
    if (limit.count) flow.limited_in = limit.order;
    return flow;
  }

  /// Makes sorting each round enough. With no order asked for, it may choose one.
  void put_in_order(Flow& flow, Ordering& order) {
    if (order.empty()) {
      if (flow.is_joined && flow.position) order = {{*flow.position}};
      return;
    }
    if (order == flow.limited_in) return;
    hold_back(flow,
              {leading_key(
                  flow, order,
                  "ORDER BY on a stream must start with a monotonic key, ascending, or no row could ever be first")});
  }

  Rising leading_key(const Flow& flow, const Ordering& order, std::string_view reason) const {
    const bool ascends = !order.empty() && !order[0].descending;
    const std::vector<Rising> first = flow.rising_among(ascends ? ColumnSet::of(order[0].column) : ColumnSet());
    if (first.empty())
      refuse(reason,
             advice("Such keys are {}, and the windows that tumble, hop and date_trunc make of it. Once rows have "
                    "waited for a window, only its start and end are, and of a session only its end."));
    return first[0];
  }

  void hold_back(Flow& flow, const std::vector<Rising>& until, std::optional<Holdback::History> history = {}) {
    check_is_not_limited(flow);
    flow = {b_.make(Holdback{flow.rel, flow.rel.columns(), until, std::move(history)}),
            after_waiting(b_, flow.rising, until)};
  }

  static void check_is_not_limited(const Flow& flow) {
    if (flow.limited_in) refuse("LIMIT ends a stream, so nothing outside it can group, sort or unite its rows");
  }

  std::optional<Value> constant(ColumnId column) {
    if (!constants_.contains(column)) return std::nullopt;
    Value value = evaluate(b_, constants_.at(column));
    return value.is_null() ? std::nullopt : std::optional(std::move(value));
  }

  std::string advice(std::string_view with_event_time) const {
    return event_time_.empty()
               ? "Only an event time is monotonic. Declare the table's event_time in the config, and grant that column."
               : fmt::format(fmt::runtime(with_event_time), quote_name(event_time_));
  }

  Builder& b_;
  std::map<ColumnId, Flow> shared_;
  std::map<ColumnId, Expr> constants_;
  std::string event_time_;  // For hints.
};

}  // namespace

bool scans_a_stream(Rel rel) {
  return rel.is<Scan>() ? rel.as<Scan>()->table->streaming.has_value()
                        : std::ranges::any_of(rel.inputs(), scans_a_stream);
}

Query as_stream(Builder& b, Query query) { return StreamConverter(b).convert(std::move(query)); }

}  // namespace tufa
