#include "conventions/enumerable/hash_grouping.h"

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
  std::vector<uint32_t> groups = groups_.find(keys);
  std::vector<uint32_t> known;
  std::vector<uint32_t> others;
  for (uint32_t row = 0; row < batch.rows; ++row) (groups[row] == KeyTable::absent ? others : known).push_back(row);
  std::erase(groups, KeyTable::absent);
  calls_->add(evaluator_, batch.select(Selection(std::move(known))), Selection(std::move(groups)), groups_.size());
  memory_.resize(groups_.heap_bytes() + calls_->heap_bytes());
  const Selection later(std::move(others));
  waiting_->add(batch.select(later), keys.select(later));
}

std::optional<Batch> HashGrouping::next() {
  if (position_ >= groups_.size()) return waiting_ ? next_from_disk() : std::nullopt;
  Batch batch = groups_.keys(position_, std::min(max_batch_rows, groups_.size() - position_));
  calls_->finish(std::exchange(position_, position_ + batch.rows), groups_.size(), batch);
  memory_.resize(groups_.heap_bytes() + calls_->heap_bytes());
  return batch;
}

std::optional<Batch> HashGrouping::next_from_disk() {
  if (calls_) {
    calls_.reset();
    groups_ = KeyTable({});
    memory_.resize(0);
    waiting_->flush();
  }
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
