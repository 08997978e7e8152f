#include "conventions/enumerable/rtree_join_stream.h"

#include "conventions/enumerable/shipped_keys.h"
#include "conventions/enumerable/stored_rows.h"
#include "core/error.h"
#include "core/geometry/wkb.h"

namespace tufa {
namespace {

/// As && compares it.
std::optional<geometry::Box> box_at(const Column& column, size_t row) {
  const auto box = column.is_null(row) ? std::nullopt : geometry::box_of(Reader<Geometry>(column)[row]);
  return box ? std::optional(box->rounded_out()) : std::nullopt;
}

}  // namespace

RTreeJoinStream::RTreeJoinStream(Execution& execution, const RTreeJoin& join, const ColumnList& wanted)
    : JoinStream(execution, join, wanted) {
  buckets_overlap_ = true;
}

RTreeJoinStream::RTreeJoinStream(const RTreeJoinStream& original, StreamPtr left)
    : JoinStream(original, std::move(left)), tree_(original.tree_) {
  buckets_overlap_ = true;
}

StreamPtr RTreeJoinStream::fork() {
  return may_fork() && !left_rows_ && !key_error_ ? std::make_unique<RTreeJoinStream>(*this, left_->fork()) : nullptr;
}

bool RTreeJoinStream::start() {
  while (const std::optional<Batch> batch = right_->next()) {
    for (const std::shared_ptr<ShippedKeys>& keys : shipped_) keys->add(right_evaluator_, *batch);
    if (later_right_rows_) {
      later_right_rows_->push_back(*batch);
    } else if (!hold(*batch)) {
      later_right_rows_.emplace(execution_.memory, "a join");
    }
  }
  if (later_right_rows_ && later_right_rows_->size() > 0) {
    left_rows_.emplace(execution_.memory, "a join");
    while (const std::optional<Batch> batch = left_->next()) left_rows_->push_back(*batch);
    left_ = std::make_unique<StoredRows>(*left_rows_);
    is_last_share_ = false;
  }
  return index_boxes();
}

std::optional<bool> RTreeJoinStream::start_again() {
  if (is_last_share_) return std::nullopt;
  right_rows_ = RowBuffer(right_types_);
  tree_ = BoxTree();
  memory_.resize(0);
  while (later_right_rows_->size() > 0 && hold(later_right_rows_->pop_front())) execution_.cancellation.check();
  is_last_share_ = later_right_rows_->size() == 0;
  left_ = std::make_unique<StoredRows>(*left_rows_);
  return index_boxes();
}

bool RTreeJoinStream::hold(const Batch& batch) {
  try {
    const Column shapes = right_keys_of(batch).columns[0];
    for (size_t row = 0; row < batch.rows; ++row) {
      if (const auto box = box_at(shapes, row)) boxes_.emplace_back(*box, right_rows_.size() + row);
    }
  } catch (const SqlError&) {
    if (!key_error_) key_error_ = std::current_exception();
  }
  right_rows_.append(batch);
  return memory_.hold_growing(right_rows_.heap_bytes() + boxes_.size() * BoxTree::bytes_per_entry);
}

bool RTreeJoinStream::index_boxes() {
  tree_ = BoxTree(std::exchange(boxes_, {}));
  return right_rows_.size() > 0;
}

std::vector<uint32_t> RTreeJoinStream::find_buckets(const Batch& keys) {
  constexpr size_t enough_pairs = 16 * max_batch_rows;
  if (key_error_) std::rethrow_exception(key_error_);
  rows_by_bucket_.clear();
  bucket_starts_ = {0};
  std::vector<uint32_t> buckets;
  for (size_t row = 0; row < keys.rows && rows_by_bucket_.size() < enough_pairs; ++row) {
    if (const auto box = box_at(keys.columns[0], row)) tree_.find(*box, rows_by_bucket_);
    buckets.push_back(row);
    bucket_starts_.push_back(rows_by_bucket_.size());
  }
  return buckets;
}

}  // namespace tufa
