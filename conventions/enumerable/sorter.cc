#include "conventions/enumerable/sorter.h"

#include "conventions/enumerable/merged_rows.h"
#include "conventions/enumerable/prefix_sort.h"
#include "core/lists.h"

namespace tufa {
namespace {

constexpr size_t most_runs_at_once = 32;

}  // namespace

Sorter::Sorter(const Execution& execution, RowOrder order, std::vector<TypeId> types, const char* purpose,
               size_t most_rows)
    : execution_(execution),
      order_(std::move(order)),
      types_(std::move(types)),
      most_rows_(most_rows),
      rows_(types_),
      memory_(execution.memory, purpose) {}

void Sorter::add(const Batch& batch) {
  rows_.append(last_kept_ ? batch.select(order_.rows_before(batch, *last_kept_)) : batch);
  if (rows_.size() / 2 >= std::max(most_rows_, max_batch_rows)) drop_rows_past_the_end();
  if (!memory_.hold_growing(rows_.heap_bytes() + rows_.size() * sorting_bytes_per_row)) write_run();
}

void Sorter::sort_in_memory() { sorted_ = first_rows(execution_, rows_, order_, most_rows_); }

Batch Sorter::sorted_batch(size_t first) const {
  std::span rows = std::span(sorted_).subspan(first, std::min(max_batch_rows, sorted_.size() - first));
  return rows_.select(Selection({rows.begin(), rows.end()}));
}

void Sorter::drop_rows_past_the_end() {
  sort_in_memory();
  RowBuffer kept(types_);
  while (kept.size() < sorted_.size()) kept.append(sorted_batch(kept.size()));
  rows_ = std::move(kept);
  if (rows_.size() > 0) last_kept_ = rows_.select(Selection::range(rows_.size() - 1, 1)).compacted();
}

void Sorter::write_run() {
  if (file_ == nullptr) file_ = std::make_shared<SpillFile>(memory_.pool());
  sort_in_memory();
  Run& run = runs_.emplace_back();
  for (size_t first = 0; first < sorted_.size(); first += max_batch_rows) {
    execution_.cancellation.check();
    file_->write_pages(sorted_batch(first), run);
  }
  rows_ = RowBuffer(types_);
  sorted_ = std::vector<uint32_t>();
  memory_.resize(0);
}

StreamPtr Sorter::merge(std::span<Run> runs) const {
  auto read = [&](Run& run) -> StreamPtr { return std::make_unique<SpilledStream>(file_, std::move(run)); };
  return std::make_unique<MergedRows>(map_to_vector(runs, read), order_, types_);
}

void Sorter::finish() {
  if (runs_.empty()) {
    sort_in_memory();
    return memory_.resize(rows_.heap_bytes() + sorted_.capacity() * sizeof(uint32_t));
  }
  write_run();
  size_t at_once = std::min(runs_.size(), most_runs_at_once);
  auto bytes_to_merge = [&] { return 2 * at_once * memory_.pool()->page_bytes(); };
  while (at_once > 2 && !memory_.try_resize(bytes_to_merge())) at_once = (at_once + 1) / 2;
  memory_.resize(bytes_to_merge());
  while (runs_.size() > at_once) {
    auto file = std::make_shared<SpillFile>(memory_.pool());
    std::vector<Run> longer;
    for (size_t first = 0; first < runs_.size(); first += at_once) {
      const StreamPtr rows = merge(std::span(runs_).subspan(first, std::min(at_once, runs_.size() - first)));
      for (longer.emplace_back(); std::optional<Batch> batch = rows->next(); execution_.cancellation.check())
        file->write_pages(*batch, longer.back());
    }
    file_ = std::move(file);
    runs_ = std::move(longer);
  }
  merged_ = merge(runs_);
}

std::optional<Batch> Sorter::next() {
  if (!std::exchange(is_finished_, true)) finish();
  if (given_ == (merged_ != nullptr ? most_rows_ : sorted_.size())) return std::nullopt;
  std::optional<Batch> batch = merged_ != nullptr ? merged_->next() : sorted_batch(given_);
  if (batch && batch->rows > most_rows_ - given_) batch = batch->slice(0, most_rows_ - given_);
  given_ += batch ? batch->rows : 0;
  return batch;
}

}  // namespace tufa
