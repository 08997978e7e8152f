#include "conventions/enumerable/hash_join_stream.h"

#include <numeric>

#include "conventions/enumerable/shipped_keys.h"
#include "core/error.h"
#include "core/lists.h"

namespace tufa {

// The plan may rely on the order of the left input, which splitting it loses.
std::optional<Batch> HashJoinStream::next() {
  if (!in_left_order_) {
    std::optional<Batch> batch = JoinStream::next();
    if (!has_left_numbers_) return batch;
    in_left_order_.emplace(execution_, RowOrder(wanted_types_.size(), TypeId::int8),
                           concatenated(wanted_types_, {TypeId::int8}), "a join");
    for (; batch; batch = JoinStream::next()) in_left_order_->add(*batch);
  }
  std::optional<Batch> batch = in_left_order_->next();
  if (batch) batch->columns.pop_back();
  return batch;
}

StreamPtr HashJoinStream::fork() {
  return may_fork() && !right_parts_ && !key_error_ ? std::make_unique<HashJoinStream>(*this, left_->fork()) : nullptr;
}

bool HashJoinStream::start() {
  while (std::optional<Batch> batch = right_->next()) {
    ship_keys_of(*batch);
    if (hold(*batch)) continue;
    split_inputs();
    return false;
  }
  index_buckets();
  return right_rows_.size() > 0;
}

std::optional<bool> HashJoinStream::start_again() {
  if (!right_parts_) return std::nullopt;
  let_go();
  if (is_last_share_) {
    if (parts_begun_ == HashParts::count) return std::nullopt;
    right_ = right_parts_->read(parts_begun_++);
    left_matched_.clear();
  }
  std::optional<Batch> batch;
  while ((batch = right_->next()) && hold(*batch)) execution_.cancellation.check();
  is_last_share_ = !batch;
  index_buckets();
  left_ = left_parts_->read(parts_begun_ - 1);
  return right_rows_.size() > 0;
}

std::vector<uint32_t> HashJoinStream::find_buckets(const Batch& keys) {
  if (key_error_) std::rethrow_exception(key_error_);
  return held_keys_.find(keys);
}

std::optional<Batch> HashJoinStream::try_right_keys(const Batch& batch) try {
  return right_keys_of(batch);
} catch (const SqlError&) {
  if (!key_error_) key_error_ = std::current_exception();
  return std::nullopt;
}

bool HashJoinStream::hold(const Batch& batch) {
  right_rows_.append(batch);
  if (std::optional<Batch> keys = try_right_keys(batch)) append_all(bucket_of_row_, keys_.insert(*keys));
  const size_t index_bytes = (bucket_of_row_.capacity() + right_rows_.size() + 2 * keys_.size()) * sizeof(uint32_t);
  held_bytes_ = right_rows_.heap_bytes() + keys_.heap_bytes() + index_bytes;
  return memory_.hold_growing(held_bytes_);
}

void HashJoinStream::index_buckets() {
  size_t own_buckets = 0;
  while (own_buckets < bucket_of_row_.size() && bucket_of_row_[own_buckets] == own_buckets) ++own_buckets;
  if (own_buckets == right_rows_.size()) {
    bucket_of_row_ = std::vector<uint32_t>();
    return memory_.resize(held_bytes_);
  }
  bucket_starts_.assign(keys_.size() + 1, 0);
  for (uint32_t bucket : bucket_of_row_) ++bucket_starts_[bucket + 1];
  std::partial_sum(bucket_starts_.begin(), bucket_starts_.end(), bucket_starts_.begin());
  std::vector<uint32_t> ends = bucket_starts_;
  rows_by_bucket_.resize(bucket_of_row_.size());
  for (uint32_t row = 0; uint32_t bucket : std::exchange(bucket_of_row_, {})) rows_by_bucket_[ends[bucket]++] = row++;
  memory_.resize(held_bytes_);
}

void HashJoinStream::let_go() {
  right_rows_ = RowBuffer(right_types_);
  keys_ = KeyTable(key_types());
  for (std::vector<uint32_t>* index : {&bucket_of_row_, &rows_by_bucket_, &bucket_starts_})
    *index = std::vector<uint32_t>();
  memory_.resize(held_bytes_ = 0);
}

void HashJoinStream::ship_keys_of(const Batch& batch) {
  for (const std::shared_ptr<ShippedKeys>& keys : shipped_) keys->add(right_evaluator_, batch);
}

void HashJoinStream::split_inputs() {
  right_parts_.emplace(execution_.memory, right_types_, 0);
  auto add_right = [&](const Batch& batch) { right_parts_->add(batch, try_right_keys(batch).value_or(Batch())); };
  for (size_t first = 0; first < right_rows_.size(); first += max_batch_rows)
    add_right(right_rows_.select(Selection::range(first, std::min(max_batch_rows, right_rows_.size() - first))));
  let_go();
  while (std::optional<Batch> batch = right_->next()) {
    ship_keys_of(*batch);
    add_right(*batch);
  }
  right_parts_->flush();

  has_left_numbers_ = !join_.left.traits().order.empty();
  std::vector<TypeId> types = execution_.types_of(left_evaluator_.layout());
  if (has_left_numbers_) types.push_back(TypeId::int8);
  left_parts_.emplace(execution_.memory, std::move(types), 0);
  for (int64_t number = 0; std::optional<Batch> batch = left_->next();) {
    if (key_error_) std::rethrow_exception(key_error_);
    const Batch keys = left_keys_of(*batch);
    Vector numbers(TypeId::int8);
    while (has_left_numbers_ && numbers.size() < batch->rows) numbers.append(number++);
    if (has_left_numbers_) batch->columns.emplace_back(std::move(numbers));
    left_parts_->add(*batch, keys);
  }
  left_parts_->flush();
}

}  // namespace tufa
