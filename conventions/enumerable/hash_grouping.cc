#include "conventions/enumerable/hash_grouping.h"

#include "core/lists.h"

namespace tufa {

HashGrouping::HashGrouping(Execution& execution, Evaluator& evaluator, ColumnList keys,
                           std::span<const AggregateCall> calls, size_t depth)
    : execution_(execution),
      evaluator_(evaluator),
      keys_(std::move(keys)),
      aggregates_(calls),
      depth_(depth),
      pick_keys_(evaluator.layout(), keys_),
      groups_(execution.types_of(keys_)),
      calls_(std::in_place, execution, calls),
      memory_(execution.memory, "an aggregate") {
  if (keys_.empty()) groups_.insert({.rows = 1});
}

void HashGrouping::add(const Batch& batch) {
  const Batch keys = pick_keys_(batch);
  if (!waiting_) {
    const Selection groups = keys_.empty() ? Selection::repeated(keys.rows) : Selection(groups_.insert(keys));
    calls_->add(evaluator_, batch, groups, groups_.size());
    if (!memory_.hold_growing(groups_.heap_bytes() + calls_->heap_bytes()) && !keys_.empty())
      waiting_.emplace(execution_.memory, execution_.types_of(evaluator_.layout()), depth_);
    return;
  }
  const Selection later(add_known(evaluator_, batch, *calls_));
  memory_.resize(groups_.heap_bytes() + calls_->heap_bytes());
  waiting_->add(batch.select(later), keys.select(later));
}

std::vector<uint32_t> HashGrouping::add_known(Evaluator& evaluator, const Batch& batch, RunningCalls& calls) const {
  std::vector<uint32_t> groups = keys_.empty() ? std::vector<uint32_t>(batch.rows) : groups_.find(pick_keys_(batch));
  std::vector<uint32_t> known;
  std::vector<uint32_t> others;
  if (!contains(groups, KeyTable::absent)) {
    calls.add(evaluator, batch, Selection(std::move(groups)), groups_.size());
    return others;
  }
  others.reserve(batch.rows);
  for (uint32_t row = 0; row < batch.rows; ++row) (groups[row] == KeyTable::absent ? others : known).push_back(row);
  std::erase(groups, KeyTable::absent);
  if (!known.empty())
    calls.add(evaluator, batch.select(Selection(std::move(known))), Selection(std::move(groups)), groups_.size());
  return others;
}

std::optional<Batch> HashGrouping::next() {
  std::optional<Batch> batch = next_from_memory();
  return batch || !waiting_ ? batch : next_from_disk();
}

std::optional<Batch> HashGrouping::next_from_memory() {
  if (position_ >= groups_.size()) {
    if (!calls_) return std::nullopt;
    calls_.reset();
    groups_ = KeyTable({});
    memory_.resize(0);
    if (waiting_) waiting_->flush();
    return std::nullopt;
  }
  Batch batch = groups_.keys(position_, std::min(max_batch_rows, groups_.size() - position_));
  calls_->finish(std::exchange(position_, position_ + batch.rows), groups_.size(), batch);
  memory_.resize(groups_.heap_bytes() + calls_->heap_bytes());
  return batch;
}

std::optional<Batch> HashGrouping::next_from_disk() {
  for (;;) {
    if (std::optional<Batch> batch = of_part_ != nullptr ? of_part_->next() : std::nullopt) return batch;
    of_part_.reset();
    if (next_part_ == HashParts::count) return std::nullopt;
    of_part_ = std::make_unique<HashGrouping>(execution_, evaluator_, keys_, aggregates_, depth_ + 1);
    for (const StreamPtr rows = waiting_->read(next_part_++); std::optional<Batch> batch = rows->next();) {
      execution_.cancellation.check();
      of_part_->add(*batch);
    }
  }
}

}  // namespace tufa
