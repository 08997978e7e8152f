#include "conventions/enumerable/parallel_grouping.h"

#include "core/keys.h"
#include "core/lists.h"
#include "core/workers.h"

namespace tufa {

ParallelGrouping::ParallelGrouping(Execution& execution, const Aggregate& group)
    : execution_(execution),
      group_(group),
      evaluator_(execution, group.reads().list()),
      pick_keys_(layout(), group.keys.list()),
      first_(execution, evaluator_, group.keys.list(), group.calls) {}

void ParallelGrouping::add_all(StreamPtr input) {
  constexpr size_t batches_alone = 16;
  for (size_t count = 1; std::optional<Batch> batch = input->next(); ++count) {
    first_.add(*batch);
    if (count == batches_alone && may_use_threads()) return add_in_lanes(*input);
  }
}

// Each part that spills needs pages of its own, for which a small pool has no room.
bool ParallelGrouping::may_use_threads() const {
  constexpr size_t least_pool = size_t{256} << 20;
  auto may_share = [](const AggregateCall& call) {
    return Evaluator::may_share(call.args) && Evaluator::may_share(call.filter);
  };
  return execution_.threads > 1 && execution_.memory->limit() >= least_pool && !first_.has_spilled() &&
         RunningCalls::can_merge(group_.calls) && std::ranges::all_of(group_.calls, may_share);
}

void ParallelGrouping::add_in_lanes(Stream& input) {
  struct Lane {
    Lane(Execution& execution, const Aggregate& group, StreamPtr twin)
        : twin(std::move(twin)),
          evaluator(execution, group.reads().list()),
          calls(execution, group.calls),
          memory(execution.memory, "an aggregate") {}

    StreamPtr twin;  // Null in the first, which has the input itself.
    Evaluator evaluator;
    RunningCalls calls;
    Reservation memory;
  };
  constexpr size_t most_parts = 16;  // More would each get too few rows of a batch.
  std::deque<Lane> lanes;
  while (lanes.size() < execution_.threads)
    lanes.emplace_back(execution_, group_, lanes.empty() ? nullptr : input.fork());
  while (!group_.keys.empty() && parts_.size() < std::min(2 * lanes.size(), most_parts))
    parts_.emplace_back(execution_, group_);

  work_in_lanes(lanes.size(), [&](size_t number) {
    Lane& lane = lanes[number];
    const std::optional<Batch> batch = (number == 0 ? input : *lane.twin).next();
    if (!batch) return false;
    const Selection others(first_.add_known(lane.evaluator, *batch, lane.calls));
    lane.memory.resize(lane.calls.heap_bytes());
    if (!others.empty()) add_to_parts(others.size() == batch->rows ? *batch : batch->select(others));
    return true;
  });
  for (Lane& lane : lanes) first_.merge(lane.calls);
}

// A part that another thread is in is left for last.
void ParallelGrouping::add_to_parts(const Batch& batch) {
  std::vector<uint64_t> hashes(batch.rows, ~uint64_t{0});  // Unlike the seeds by which a part spills.
  for (const Column& key : pick_keys_(batch).columns) hash_column(key, hashes);
  std::vector<std::vector<uint32_t>> rows(parts_.size());
  for (std::vector<uint32_t>& each : rows) each.reserve(2 * batch.rows / rows.size());
  for (uint32_t row = 0; row < batch.rows; ++row) rows[(hashes[row] >> 32) * rows.size() >> 32].push_back(row);
  for (const bool waits : {false, true}) {
    for (size_t i = 0; i < parts_.size(); ++i) {
      if (rows[i].empty()) continue;
      const auto lock = waits ? std::unique_lock(parts_[i].mutex) : std::unique_lock(parts_[i].mutex, std::try_to_lock);
      if (lock) parts_[i].grouping.add(batch.select(Selection(std::exchange(rows[i], {}))));
    }
  }
}

// All groups in memory go first, since those on disk need the room.
std::optional<Batch> ParallelGrouping::next() {
  if (std::optional<Batch> batch = first_.next()) return batch;
  for (; parts_emptied_ < parts_.size(); ++parts_emptied_) {
    if (std::optional<Batch> batch = parts_[parts_emptied_].grouping.next_from_memory()) return batch;
  }
  for (; !parts_.empty(); parts_.pop_front()) {
    if (std::optional<Batch> batch = parts_.front().grouping.next()) return batch;
  }
  return std::nullopt;
}

}  // namespace tufa
