#include "conventions/enumerable/running_calls.h"

#include "conventions/enumerable/row_order.h"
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

RunningCalls::RunningCalls(const Execution& execution, std::span<const AggregateCall> calls) : execution_(&execution) {
  for (const AggregateCall& call : calls) {
    running_.push_back({&call, call.function->make_accumulator(execution.environment)});
    if (call.distinct) running_.back().seen.emplace(types_with_group(call.args));
    if (!call.order.empty()) running_.back().held.emplace(types_with_group(concatenated(call.sort_values, call.args)));
  }
}

void RunningCalls::add(Evaluator& evaluator, const Batch& batch, const Selection& groups, size_t group_count) {
  for (auto& [call, accumulator, seen, held] : running_) {
    Selection rows = evaluator.rows_that_pass(call->filter, batch);
    Batch args = evaluator.evaluate(call->args, batch, rows);
    if (seen) {
      std::vector<uint32_t> firsts;
      seen->insert(with_groups(args, groups.select(rows)), &firsts);
      const Selection unseen(std::move(firsts));
      args = args.select(unseen);
      rows = rows.select(unseen);
    }
    if (held) {
      Batch values = evaluator.evaluate(call->sort_values, batch, rows);
      append_all(values.columns, args.columns);
      held->append(with_groups(std::move(values), groups.select(rows)));
    } else {
      accumulator->resize(group_count);
      accumulator->add(args.columns, groups.select(rows).indices());
    }
  }
}

void RunningCalls::add_in_order(Running& running) const {
  const AggregateCall& call = *running.call;
  const RowBuffer& held = *running.held;
  const std::vector<uint32_t> sorted =
      RowOrder(call.order, types_with_group(call.sort_values)).first_rows(held, held.size(), execution_->cancellation);
  for (size_t first = 0; first < sorted.size(); first += max_batch_rows) {
    std::span rows = std::span(sorted).subspan(first, std::min(max_batch_rows, sorted.size() - first));
    const Batch batch = held.select(Selection({rows.begin(), rows.end()}));
    const Vector& groups = *batch.columns.back().vector;
    running.accumulator->add(std::span(batch.columns).subspan(call.order.size(), call.args.size()),
                             map_to_vector(rows, [&](uint32_t row) -> uint32_t { return groups.get<int32_t>(row); }));
  }
  running.held.reset();
}

void RunningCalls::finish(size_t first_group, size_t group_count, Batch& out) {
  for (Running& running : running_) {
    running.accumulator->resize(group_count);
    if (running.held) add_in_order(running);
    Vector results(execution_->columns[running.call->column].type.id, out.rows);
    running.accumulator->finish(first_group, out.rows, results);
    out.columns.emplace_back(std::move(results));
  }
}

size_t RunningCalls::heap_bytes() const {
  size_t bytes = 0;
  for (const auto& [call, accumulator, seen, held] : running_) {
    bytes += accumulator->heap_bytes() + (seen ? seen->heap_bytes() : 0);
    // Those rows will also be sorted, and copied into the accumulator.
    if (held) bytes += 2 * held->heap_bytes() + held->size() * RowOrder::scratch_bytes_per_row;
  }
  return bytes;
}

}  // namespace tufa
