#include "conventions/enumerable/join_streams.h"

#include <numeric>

#include "conventions/enumerable/shipped_keys.h"
#include "core/lists.h"

namespace tufa {
namespace {

ColumnList layout_of(Rel input, const PhysicalJoin& join, const ColumnList& wanted) {
  return (input.columns() & (ColumnSet(wanted) | join.reads())).list();
}

Batch side_by_side(Batch left, const Batch& right) {
  append_all(left.columns, right.columns);
  return left;
}

}  // namespace

JoinStream::JoinStream(Execution& execution, const PhysicalJoin& join, const ColumnList& wanted)
    : execution_(execution),
      join_(join),
      right_(execution.open(join.right, layout_of(join.right, join, wanted))),
      right_types_(execution.types_of(layout_of(join.right, join, wanted))),
      right_rows_(right_types_),
      memory_(execution.memory, "a join"),
      right_evaluator_(execution, layout_of(join.right, join, wanted)),
      left_evaluator_(execution, layout_of(join.left, join, wanted)),
      pair_evaluator_(execution, concatenated(left_evaluator_.layout(), right_evaluator_.layout())),
      pick_(pair_evaluator_.layout(), wanted) {
  left_ = open_with_keys(execution, join.left, left_evaluator_.layout(), join.shipped, shipped_);
}

JoinStream::JoinStream(const JoinStream& original, StreamPtr left)
    : execution_(original.execution_),
      join_(original.join_),
      holder_(original.holder_),
      right_rows_(original.right_rows_),
      memory_(execution_.memory, "a join"),
      right_evaluator_(original.right_evaluator_.twin()),
      left_evaluator_(original.left_evaluator_.twin()),
      left_(std::move(left)),
      pair_evaluator_(original.pair_evaluator_.twin()),
      pick_(original.pick_),
      can_match_(true) {}

bool JoinStream::may_fork() const {
  return can_match_ == true && join_.right_alone == Alone::none && Evaluator::may_share(join_.left_keys) &&
         Evaluator::may_share(join_.residual);
}

Batch JoinStream::right_keys_of(const Batch& batch) {
  return right_evaluator_.evaluate(join_.right_keys, batch, Selection::range(0, batch.rows));
}

Batch JoinStream::left_keys_of(const Batch& batch) {
  return left_evaluator_.evaluate(join_.left_keys, batch, Selection::range(0, batch.rows));
}

std::vector<TypeId> JoinStream::key_types() const {
  return map_to_vector(join_.right_keys, [](Expr key) { return key.type().id; });
}

void JoinStream::begin_pass(bool can_match) {
  can_match_ = can_match;
  if (!can_match && join_.left_alone != Alone::unmatched && left_matched_.empty()) left_.reset();
  right_matched_.assign(join_.right_alone != Alone::none ? right_rows_.size() : 0, false);
  next_right_row_ = left_rows_passed_ = 0;
}

std::optional<Batch> JoinStream::next() {
  if (!can_match_) begin_pass(start());
  for (;;) {
    execution_.cancellation.check();
    Batch batch;
    if (probe_ && probe_->row < probe_->batch.rows) {
      batch = next_matches(*probe_);
    } else if (probe_) {
      batch = finish_probe(*std::exchange(probe_, std::nullopt));
    } else if (std::optional<Batch> left =
                   left_over_ || left_ == nullptr ? std::exchange(left_over_, std::nullopt) : left_->next()) {
      probe_ = start_probe(std::move(*left));
    } else if (next_right_row_ < right_matched_.size()) {
      batch = next_right_rows_alone();
    } else if (std::optional<bool> can_match = start_again()) {
      begin_pass(*can_match);
    } else {
      return std::nullopt;
    }
    if (batch.rows == 0) continue;
    Batch picked = pick_(batch);
    if (has_left_numbers_) picked.columns.push_back(batch.columns.back());
    return picked;
  }
}

JoinStream::Probe JoinStream::start_probe(Batch batch) {
  Probe probe;
  if (has_left_numbers_) {
    probe.numbers = batch.columns.back();
    batch.columns.pop_back();
  }
  const Batch keys = *can_match_ ? left_keys_of(batch) : Batch();
  if (*can_match_) probe.buckets = find_buckets(keys);
  const size_t rows = *can_match_ ? probe.buckets.size() : batch.rows;
  if (rows < batch.rows) left_over_ = batch.slice(rows, batch.rows - rows);
  probe.batch = rows < batch.rows ? batch.slice(0, rows) : std::move(batch);
  probe.row = *can_match_ ? 0 : rows;
  probe.matched.resize(rows);
  for (size_t row = 0; row < rows && left_rows_passed_ + row < left_matched_.size(); ++row)
    probe.matched[row] = left_matched_[left_rows_passed_ + row];
  for (size_t i = 0; const Column& key : keys.columns) {
    if (contains(join_.null_matching_keys, i++)) continue;
    for (size_t row = 0; key.vector->has_nulls() && row < rows; ++row) {
      if (key.is_null(row)) probe.buckets[row] = KeyTable::absent;
    }
  }
  return probe;
}

JoinStream::Pairs JoinStream::pair_with_single_rows(Probe& probe) {
  std::vector<uint32_t> left_rows(probe.batch.rows);
  std::vector<uint32_t> right_rows = std::move(probe.buckets);
  size_t count = 0;
  for (size_t row = 0; row < right_rows.size(); ++row) {
    const uint32_t match = right_rows[row];
    left_rows[count] = row;
    right_rows[count] = match;
    count += match != KeyTable::absent ? 1 : 0;
  }
  left_rows.resize(count);
  right_rows.resize(count);
  probe.row = probe.batch.rows;
  return {std::move(left_rows), std::move(right_rows)};
}

JoinStream::Pairs JoinStream::pair_with_buckets(Probe& probe) const {
  const bool one_match_will_do = !join_.gives_pairs && join_.right_alone == Alone::none;
  const bool marks_whole_buckets =
      !join_.gives_pairs && join_.right_alone != Alone::none && join_.residual.empty() && !buckets_overlap_;
  const JoinStream& index = buckets_overlap_ ? *this : holder_;
  std::vector<uint32_t> left_rows;
  std::vector<uint32_t> right_rows;
  left_rows.reserve(max_batch_rows);
  right_rows.reserve(max_batch_rows);
  for (; probe.row < probe.batch.rows; ++probe.row, probe.within_bucket = 0) {
    uint32_t bucket = probe.buckets[probe.row];
    if (bucket == KeyTable::absent) continue;
    size_t place = index.bucket_starts_[bucket] + probe.within_bucket;
    const size_t end = index.bucket_starts_[bucket + 1];
    if (one_match_will_do && join_.residual.empty()) probe.matched[probe.row] = place < end;
    if ((one_match_will_do && probe.matched[probe.row]) ||
        (marks_whole_buckets && right_matched_[rows_by_bucket_[end - 1]]))
      continue;
    for (; place < end && left_rows.size() < max_batch_rows; ++place, ++probe.within_bucket) {
      left_rows.push_back(probe.row);
      right_rows.push_back(index.rows_by_bucket_[place]);
    }
    if (place < end) break;
  }
  return {std::move(left_rows), std::move(right_rows)};
}

Batch JoinStream::next_matches(Probe& probe) {
  const bool are_single = !buckets_overlap_ && holder_.bucket_starts_.empty();
  auto [left_rows, right_rows] = are_single ? pair_with_single_rows(probe) : pair_with_buckets(probe);
  const bool all_match = are_single && left_rows.size() == probe.batch.rows;
  const Selection left = all_match ? Selection::range(0, left_rows.size()) : Selection(std::move(left_rows));
  Selection right(std::move(right_rows));
  Batch pairs = side_by_side(probe.batch.select(left), right_rows_.select(right));
  Selection passed = pair_evaluator_.rows_that_pass(join_.residual, pairs);
  for (size_t i = 0; join_.left_alone != Alone::none && i < passed.size(); ++i) probe.matched[left[passed[i]]] = true;
  for (size_t i = 0; join_.right_alone != Alone::none && i < passed.size(); ++i)
    right_matched_[right[passed[i]]] = true;
  if (probe.numbers) pairs.columns.push_back(probe.numbers->select(left));
  return join_.gives_pairs ? pairs.select(passed) : Batch();
}

Batch JoinStream::finish_probe(const Probe& probe) {
  const size_t first = std::exchange(left_rows_passed_, left_rows_passed_ + probe.batch.rows);
  if (join_.left_alone == Alone::none) return {};
  if (!is_last_share_) {
    left_matched_.resize(std::max(left_matched_.size(), left_rows_passed_));
    std::copy(probe.matched.begin(), probe.matched.end(), left_matched_.begin() + static_cast<ptrdiff_t>(first));
    return {};
  }
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < probe.batch.rows; ++row) {
    if (probe.matched[row] == (join_.left_alone == Alone::matched)) rows.push_back(row);
  }
  Batch alone = side_by_side(probe.batch.select(Selection(rows)), right_rows_.nulls(rows.size()));
  if (probe.numbers) alone.columns.push_back(probe.numbers->select(Selection(rows)));
  return alone;
}

Batch JoinStream::next_right_rows_alone() {
  std::vector<uint32_t> rows;
  for (; next_right_row_ < right_rows_.size() && rows.size() < max_batch_rows; ++next_right_row_) {
    if (right_matched_[next_right_row_] == (join_.right_alone == Alone::matched)) rows.push_back(next_right_row_);
  }
  Batch nulls = RowBuffer(execution_.types_of(left_evaluator_.layout())).nulls(rows.size());
  Batch alone = side_by_side(nulls, right_rows_.select(Selection(rows)));
  if (has_left_numbers_) alone.columns.push_back(Column::nulls(TypeId::int8, rows.size()));
  return alone;
}

std::vector<uint32_t> MergeJoinStream::find_buckets(const Batch& keys) {
  keep_only_the_last_bucket();
  is_full_ = false;
  std::vector<uint32_t> buckets(keys.rows);
  for (size_t row = 0; row < keys.rows; ++row) {
    bool is_repeat = row > 0 ? order_.compare(keys, row - 1, keys, row) == 0
                             : last_key_ && order_.compare(*last_key_, 0, keys, 0) == 0;
    if (!is_repeat && row > 0 && is_full_) {
      buckets.resize(row);
      break;
    }
    if (!is_repeat) {
      if (std::ranges::none_of(keys.columns, [&](const Column& key) { return key.is_null(row); }))
        take_rows_equal_to(keys, row);
      bucket_starts_.push_back(right_rows_.size());
    }
    buckets[row] = bucket_starts_.size() - 2;
  }
  last_key_ = keys.slice(buckets.size() - 1, 1);
  rows_by_bucket_.resize(right_rows_.size());
  std::iota(rows_by_bucket_.begin(), rows_by_bucket_.end(), 0);
  return buckets;
}

// The next left batch may start with the key that this one ended with.
void MergeJoinStream::keep_only_the_last_bucket() {
  RowBuffer kept(right_types_);
  for (size_t row = last_key_ ? bucket_starts_.end()[-2] : 0; row < right_rows_.size(); row += max_batch_rows) {
    kept.append(right_rows_.select(Selection::range(row, std::min(max_batch_rows, right_rows_.size() - row))));
  }
  right_rows_ = std::move(kept);
  bucket_starts_ = {0, static_cast<uint32_t>(right_rows_.size())};
}

void MergeJoinStream::take_rows_equal_to(const Batch& keys, size_t row) {
  for (;;) {
    while (position_ < batch_.rows && order_.compare(batch_keys_, position_, keys, row) < 0) ++position_;
    const size_t first = position_;
    while (position_ < batch_.rows && order_.compare(batch_keys_, position_, keys, row) == 0) ++position_;
    if (position_ > first) right_rows_.append(batch_.slice(first, position_ - first));
    if (position_ < batch_.rows) return;

    is_full_ = !memory_.hold_growing(right_rows_.heap_bytes() + right_rows_.size() * sizeof(uint32_t));
    std::optional<Batch> next = right_->next();
    if (!next) return;
    batch_ = std::move(*next);
    batch_keys_ = right_keys_of(batch_);
    position_ = 0;
  }
}

}  // namespace tufa
