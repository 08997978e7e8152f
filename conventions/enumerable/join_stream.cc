#include "conventions/enumerable/join_stream.h"

#include <numeric>

#include "core/error.h"
#include "core/lists.h"

namespace tufa {
namespace {

ColumnList layout_of(Rel input, const HashJoin& join, const ColumnList& wanted) {
  return (input.columns() & (ColumnSet(wanted) | join.reads())).list();
}

ColumnList side_by_side(ColumnList left, const ColumnList& right) {
  append_all(left, right);
  return left;
}

Batch side_by_side(Batch left, const Batch& right) {
  append_all(left.columns, right.columns);
  return left;
}

}  // namespace

JoinStream::JoinStream(Execution& execution, const HashJoin& join, const ColumnList& wanted)
    : execution_(execution),
      join_(join),
      left_evaluator_(execution, layout_of(join.left, join, wanted)),
      right_evaluator_(execution, layout_of(join.right, join, wanted)),
      pair_evaluator_(execution, side_by_side(left_evaluator_.layout(), right_evaluator_.layout())),
      pick_(pair_evaluator_.layout(), wanted),
      right_(execution.open(join.right, right_evaluator_.layout())),
      left_(execution.open(join.left, left_evaluator_.layout())),
      right_rows_(execution.types_of(right_evaluator_.layout())),
      keys_(map_to_vector(join.right_keys, [](Expr key) { return key.type().id; })),
      memory_(execution.memory, "a join") {}

std::optional<Batch> JoinStream::next() {
  if (right_ != nullptr) hold_right_input();
  for (;;) {
    execution_.cancellation.check();
    Batch batch;
    if (probe_ && probe_->row < probe_->batch.rows) {
      batch = next_matches(*probe_);
    } else if (probe_) {
      if (join_.keeps_left) batch = unmatched_left(*probe_);
      probe_.reset();
    } else if (std::optional<Batch> left = left_ != nullptr ? left_->next() : std::nullopt) {
      probe_ = start_probe(std::move(*left));
    } else if (join_.keeps_right && next_right_row_ < right_rows_.size()) {
      left_.reset();
      batch = next_unmatched_right();
    } else {
      return std::nullopt;
    }
    if (batch.rows > 0) return pick_(batch);
  }
}

void JoinStream::hold_right_input() {
  std::vector<uint32_t> bucket_of_row;
  while (std::optional<Batch> batch = right_->next()) {
    right_rows_.append(*batch);
    try {
      Batch keys = right_evaluator_.evaluate(join_.right_keys, *batch, Selection::range(0, batch->rows));
      append_all(bucket_of_row, keys_.insert(keys));
    } catch (const SqlError&) {
      if (!key_error_) key_error_ = std::current_exception();
    }
    size_t index_bytes = (bucket_of_row.capacity() + right_rows_.size() + 2 * keys_.size()) * sizeof(uint32_t);
    memory_.resize(right_rows_.heap_bytes() + keys_.heap_bytes() + index_bytes);
  }
  right_.reset();
  if (right_rows_.size() == 0 && !join_.keeps_left) left_.reset();
  right_matched_.resize(join_.keeps_right ? right_rows_.size() : 0);
  sort_into_buckets(bucket_of_row);
}

void JoinStream::sort_into_buckets(const std::vector<uint32_t>& bucket_of_row) {
  bucket_starts_.resize(keys_.size() + 1);
  for (uint32_t bucket : bucket_of_row) ++bucket_starts_[bucket + 1];
  std::partial_sum(bucket_starts_.begin(), bucket_starts_.end(), bucket_starts_.begin());
  std::vector<uint32_t> ends = bucket_starts_;
  rows_by_bucket_.resize(bucket_of_row.size());
  for (uint32_t row = 0; uint32_t bucket : bucket_of_row) rows_by_bucket_[ends[bucket]++] = row++;
}

JoinStream::Probe JoinStream::start_probe(Batch batch) {
  if (key_error_) std::rethrow_exception(key_error_);
  Probe probe{.batch = std::move(batch)};
  const size_t rows = probe.batch.rows;
  probe.matched.resize(rows);
  if (right_rows_.size() == 0) {
    probe.row = rows;
    return probe;
  }
  Batch keys = left_evaluator_.evaluate(join_.left_keys, probe.batch, Selection::range(0, rows));
  probe.buckets = keys_.find(keys);
  for (const Column& key : keys.columns) {
    for (size_t row = 0; key.vector->has_nulls() && row < rows; ++row) {
      if (key.is_null(row)) probe.buckets[row] = KeyTable::absent;
    }
  }
  return probe;
}

Batch JoinStream::next_matches(Probe& probe) {
  std::vector<uint32_t> left_rows;
  std::vector<uint32_t> right_rows;
  left_rows.reserve(max_batch_rows);
  right_rows.reserve(max_batch_rows);
  for (; probe.row < probe.batch.rows; ++probe.row, probe.within_bucket = 0) {
    uint32_t bucket = probe.buckets[probe.row];
    if (bucket == KeyTable::absent) continue;
    size_t place = bucket_starts_[bucket] + probe.within_bucket;
    for (; place < bucket_starts_[bucket + 1] && left_rows.size() < max_batch_rows; ++place, ++probe.within_bucket) {
      left_rows.push_back(probe.row);
      right_rows.push_back(rows_by_bucket_[place]);
    }
    if (place < bucket_starts_[bucket + 1]) break;
  }

  Selection left(std::move(left_rows));
  Selection right(std::move(right_rows));
  Batch pairs = side_by_side(probe.batch.select(left), right_rows_.select(right));
  Selection passed = pair_evaluator_.rows_that_pass(join_.residual, pairs);
  for (size_t i = 0; join_.keeps_left && i < passed.size(); ++i) probe.matched[left[passed[i]]] = true;
  for (size_t i = 0; join_.keeps_right && i < passed.size(); ++i) right_matched_[right[passed[i]]] = true;
  return pairs.select(passed);
}

Batch JoinStream::unmatched_left(const Probe& probe) const {
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < probe.batch.rows; ++row) {
    if (!probe.matched[row]) rows.push_back(row);
  }
  return side_by_side(probe.batch.select(Selection(rows)), right_rows_.nulls(rows.size()));
}

Batch JoinStream::next_unmatched_right() {
  std::vector<uint32_t> rows;
  for (; next_right_row_ < right_rows_.size() && rows.size() < max_batch_rows; ++next_right_row_) {
    if (!right_matched_[next_right_row_]) rows.push_back(next_right_row_);
  }
  Batch nulls = RowBuffer(execution_.types_of(left_evaluator_.layout())).nulls(rows.size());
  return side_by_side(nulls, right_rows_.select(Selection(rows)));
}

}  // namespace tufa
