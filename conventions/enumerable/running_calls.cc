#include "conventions/enumerable/running_calls.h"

namespace tufa {
namespace {

Selection first_sightings(KeyTable& seen, Batch args, const Selection& groups) {
  Vector numbers(TypeId::int4, groups.size());
  for (uint32_t group : groups.indices()) numbers.append(static_cast<int32_t>(group));
  args.columns.emplace_back(std::move(numbers));
  std::vector<uint32_t> rows;
  seen.insert(args, &rows);
  return Selection(std::move(rows));
}

}  // namespace

RunningCalls::RunningCalls(std::span<const AggregateCall> calls) {
  for (const AggregateCall& call : calls) {
    running_.push_back({&call, call.function->make_accumulator()});
    if (!call.distinct) continue;
    std::vector<TypeId> types = call.function->parameters;
    types.push_back(TypeId::int4);
    running_.back().seen.emplace(types);
  }
}

void RunningCalls::add(Evaluator& evaluator, const Batch& batch, const Selection& groups, size_t group_count) {
  for (auto& [call, accumulator, seen] : running_) {
    Selection rows = evaluator.rows_that_pass(call->filter, batch);
    Batch args = evaluator.evaluate(call->args, batch, rows);
    if (seen) {
      Selection unseen = first_sightings(*seen, args, groups.select(rows));
      args = args.select(unseen);
      rows = rows.select(unseen);
    }
    accumulator->resize(group_count);
    accumulator->add(args.columns, groups.select(rows).indices());
  }
}

void RunningCalls::finish(size_t first_group, size_t group_count, Batch& out) {
  for (Running& running : running_) {
    running.accumulator->resize(group_count);
    out.columns.emplace_back(running.accumulator->finish(first_group, out.rows));
  }
}

size_t RunningCalls::heap_bytes() const {
  size_t bytes = 0;
  for (const auto& [call, accumulator, seen] : running_)
    bytes += accumulator->heap_bytes() + (seen ? seen->heap_bytes() : 0);
  return bytes;
}

}  // namespace tufa
