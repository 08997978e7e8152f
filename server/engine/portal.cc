#include "server/engine/portal.h"

#include <numeric>

namespace tufa {

using Direction = FetchStatement::Direction;

class Portal::Rows final : public Stream {
 public:
  Rows(std::shared_ptr<Portal> portal, const Cancellation& cancellation)
      : portal_(std::move(portal)), link_(portal_->cancellation_, cancellation) {}

  void take_current() { current_ = true; }
  void take(int64_t count) { wanted_ = count; }

  std::optional<Batch> next() override {
    if (std::exchange(current_, false)) {
      const Part& part = portal_->part_with(portal_->position_);
      return part.batch.slice(portal_->position_ - part.rows_before - 1, 1);
    }
    if (wanted_ == 0) return std::nullopt;
    std::optional<Batch> batch = wanted_ > 0 ? portal_->step(wanted_) : portal_->step_back(-wanted_);
    if (batch) wanted_ -= (wanted_ > 0 ? 1 : -1) * static_cast<int64_t>(batch->rows);
    return batch;
  }

 private:
  std::shared_ptr<Portal> portal_;
  Cancellation::Link link_;
  bool current_ = false;
  int64_t wanted_ = 0;
};

Result Portal::fetch(Direction direction, int64_t count, const Cancellation& cancellation) {
  if (has_failed_ || (result_ && result_->rows == nullptr && !result_->command.empty()))
    throw SqlError(sqlstate::not_in_prerequisite_state, "portal cannot be run");
  auto rows = std::make_unique<Rows>(shared_from_this(), cancellation);
  start();
  if (!is_complete_) cancellation_.check();  // Even if it has these rows at hand.
  Result result{result_->command, result_->columns, nullptr, result_->style, result_->query_id};
  result.copy = result_->copy;
  result.views = result_->views;
  result.is_stream = result_->is_stream && count == FetchStatement::all;
  result.is_binary = definition_.options.is_binary;
  if (result_->rows == nullptr) return result;

  if (result.copy) count = FetchStatement::all;
  // Another cursor must not be left in the middle of a move.
  if (result.command == "FETCH" && count != FetchStatement::all) load_the_rest();
  if (count < 0) check_scrolls();
  if (direction == Direction::onward && count != 0) {
    rows->take(count);
  } else {
    if (direction == Direction::absolute && count < 0) load_the_rest();
    const int64_t origin = direction != Direction::absolute ? position_ : count < 0 ? loaded_ + 1 : 0;
    if (seek(std::max<int64_t>(origin + std::min(count, FetchStatement::all - origin), 0))) rows->take_current();
  }
  result.rows = std::move(rows);
  return result;
}

void Portal::read_to_end(const Cancellation& cancellation) {
  if (has_failed_ || is_complete_) return;
  const Cancellation::Link link(cancellation_, cancellation);
  start();
  load_the_rest();
}

void Portal::load_the_rest() {
  if (result_->is_stream) throw not_supported("reading a stream to its end");
  is_reading_ahead_ = true;
  if (!std::exchange(keeps_rows_, true) && loaded_ > 0) keep(part_);
  load(FetchStatement::all);
}

void Portal::start() {
  if (result_) return;
  has_failed_ = true;
  Result result = definition_.start(cancellation_);
  if (result.is_stream && (definition_.options.holds || definition_.options.scrolls == true))
    throw not_supported("SCROLL or WITH HOLD for a stream");
  result_ = std::move(result);
  has_failed_ = false;
}

// Most cursors that do not say whether they scroll never will, so only a short one is kept for that.
void Portal::keep(const Part& part) {
  constexpr size_t most_bytes_unasked = size_t{4} << 20;
  if (definition_.options.scrolls == true || is_reading_ahead_ || kept_.bytes() < most_bytes_unasked) {
    kept_.push_back(part.batch);
    rows_before_.push_back(part.rows_before);
    return;
  }
  definition_.options.scrolls = keeps_rows_ = false;
  kept_.clear();
  rows_before_.clear();
}

bool Portal::load(int64_t count) {
  while (loaded_ < count && !is_complete_) {
    has_failed_ = true;
    std::optional<Batch> batch = result_->next();
    is_complete_ = !batch;
    if (batch && keeps_rows_) keep({loaded_, *batch});
    has_failed_ = false;
    if (!batch) break;
    part_ = {loaded_, std::move(*batch)};
    loaded_ += static_cast<int64_t>(part_.batch.rows);
  }
  return loaded_ >= count;
}

bool Portal::seek(int64_t position) {
  if (position < position_) check_scrolls();
  const bool is_on_a_row = load(position) && position > 0;
  position_ = std::min(position, loaded_ + 1);
  return is_on_a_row;
}

const Portal::Part& Portal::part_with(int64_t position) {
  if (position > part_.rows_before && std::cmp_less_equal(position - part_.rows_before, part_.batch.rows)) return part_;
  const size_t number = std::ranges::lower_bound(rows_before_, position) - rows_before_.begin() - 1;
  return part_ = {rows_before_[number], kept_[number]};
}

std::optional<Batch> Portal::step(int64_t count) {
  if (!seek(position_ + 1)) return std::nullopt;
  const Part& part = part_with(position_);
  const int64_t first = position_ - part.rows_before - 1;
  count = std::min(count, static_cast<int64_t>(part.batch.rows) - first);
  position_ += count - 1;
  return std::cmp_equal(count, part.batch.rows) ? part.batch : part.batch.slice(first, count);
}

std::optional<Batch> Portal::step_back(int64_t count) {
  if (!seek(std::max<int64_t>(position_ - 1, 0))) return std::nullopt;
  const Part& part = part_with(position_);
  std::vector<uint32_t> rows(std::min(count, position_ - part.rows_before));
  position_ -= std::ssize(rows) - 1;
  std::iota(rows.rbegin(), rows.rend(), position_ - part.rows_before - 1);
  return part.batch.select(Selection(std::move(rows)));
}

void Portal::check_scrolls() const {
  if (definition_.options.scrolls != false) return;
  throw SqlError(sqlstate::not_in_prerequisite_state, "cursor can only scan forward")
      .with_hint("Declare it with SCROLL option to enable backward scan.");
}

}  // namespace tufa
