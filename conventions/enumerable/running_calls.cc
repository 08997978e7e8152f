#include "conventions/enumerable/running_calls.h"

#include "core/lists.h"

namespace tufa {
namespace {

Batch with_groups(Batch values, const Selection& groups) {
  Vector numbers(TypeId::int4, groups.size());
  for (uint32_t group : groups.indices()) numbers.append(static_cast<int32_t>(group));
  values.columns.emplace_back(std::move(numbers));
  return values;
}

std::vector<TypeId> types_with_group(const std::vector<Expr>& values) {
  return concatenated(map_to_vector(values, [](Expr value) { return value.type().id; }), {TypeId::int4});
}

}  // namespace

Selection RunningCalls::Seen::unseen(const Batch& rows) {
  std::vector<uint32_t> firsts;
  if (is_full) {
    for (uint32_t row = 0; uint32_t found : keys.find(rows)) {
      if (found == KeyTable::absent) firsts.push_back(row);
      ++row;
    }
  } else {
    keys.insert(rows, &firsts);
    is_full = !memory.hold_growing(keys.heap_bytes());
  }
  return Selection(std::move(firsts));
}

RunningCalls::RunningCalls(const Execution& execution, std::span<const AggregateCall> calls) : execution_(&execution) {
  for (const AggregateCall& call : calls) {
    running_.push_back({&call, call.function->make_accumulator(execution.environment)});
    if (call.distinct) running_.back().seen = std::make_unique<Seen>(execution, types_with_group(call.args));
  }
}

void RunningCalls::add(Evaluator& evaluator, const Batch& batch, const Selection& groups, size_t group_count) {
  for (Running& running : running_) {
    const AggregateCall& call = *running.call;
    Selection rows = evaluator.rows_that_pass(call.filter, batch);
    Batch args = evaluator.evaluate(call.args, batch, rows);
    const bool must_hold = !call.order.empty() || (call.distinct && running.seen->is_full);
    if (call.distinct) {
      const Selection unseen = running.seen->unseen(with_groups(args, groups.select(rows)));
      args = args.select(unseen);
      rows = rows.select(unseen);
    }
    running.accumulator->resize(group_count);
    if (must_hold) {
      Batch values = evaluator.evaluate(call.sort_values, batch, rows);
      append_all(values.columns, args.columns);
      hold(running, with_groups(std::move(values), groups.select(rows)));
    } else {
      running.accumulator->add(args.columns, groups.select(rows).indices());
    }
  }
}

bool RunningCalls::can_merge(std::span<const AggregateCall> calls) {
  return std::ranges::all_of(calls, [](const AggregateCall& call) {
    const Function& function = *call.function;
    const bool rounds = float_types.contains(function.result) && function.name != "min" && function.name != "max";
    return function.merges && !rounds && !call.distinct && call.order.empty();
  });
}

void RunningCalls::merge(RunningCalls& other, size_t group_count) {
  for (size_t i = 0; i < running_.size(); ++i) {
    Accumulator& own = *running_[i].accumulator;
    Accumulator& added = *other.running_[i].accumulator;
    added.resize(group_count);
    for (size_t group = 0; group < group_count; ++group) own.merge(group, added, group);
  }
}

// For DISTINCT they are sorted by all that they have, so that repeats become neighbours.
void RunningCalls::hold(Running& running, const Batch& rows) const {
  if (running.held == nullptr) {
    const AggregateCall& call = *running.call;
    const std::vector<TypeId> types = types_with_group(concatenated(call.sort_values, call.args));
    Ordering order = call.order;
    if (call.distinct) order.resize(types.size());
    running.held = std::make_unique<Sorter>(*execution_, RowOrder(order, types), types, "an aggregate");
  }
  running.held->add(rows);
}

void RunningCalls::add_held(Running& running) const {
  const AggregateCall& call = *running.call;
  const std::vector<TypeId> types = types_with_group(concatenated(call.sort_values, call.args));
  const RowOrder by_all(Ordering(call.distinct ? types.size() : 0), types);
  running.seen.reset();
  Reservation memory(execution_->memory, "an aggregate");
  const size_t bytes_before = running.accumulator->heap_bytes();
  for (std::optional<Batch> last, batch; (batch = running.held->next()); last = std::move(batch)) {
    execution_->cancellation.check();
    std::vector<uint32_t> rows;
    for (uint32_t row = 0; row < batch->rows; ++row) {
      const bool is_repeat = call.distinct && (row > 0 ? by_all.compare(*batch, row - 1, *batch, row) == 0
                                                       : last && by_all.compare(*last, last->rows - 1, *batch, 0) == 0);
      if (!is_repeat) rows.push_back(row);
    }
    const Reader<int32_t> groups(batch->columns.back());
    running.accumulator->add(std::span<const Column>(batch->select(Selection(rows)).columns)
                                 .subspan(call.sort_values.size(), call.args.size()),
                             map_to_vector(rows, [&](uint32_t row) -> uint32_t { return groups[row]; }));
    memory.resize(std::max(running.accumulator->heap_bytes(), bytes_before) - bytes_before);
  }
  running.held.reset();
}

void RunningCalls::finish(size_t first_group, size_t group_count, Batch& out) {
  for (Running& running : running_) {
    running.accumulator->resize(group_count);
    if (running.held != nullptr) add_held(running);
    Vector results(execution_->columns[running.call->column].type.id, out.rows);
    running.accumulator->finish(first_group, out.rows, results);
    out.columns.emplace_back(std::move(results));
  }
}

size_t RunningCalls::heap_bytes() const {
  size_t bytes = 0;
  for (const Running& running : running_) bytes += running.accumulator->heap_bytes();
  return bytes;
}

}  // namespace tufa
