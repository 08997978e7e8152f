#include "conventions/enumerable/hash_parts.h"

#include <utility>

#include "core/keys.h"

namespace tufa {

HashParts::HashParts(const std::shared_ptr<MemoryPool>& pool, std::vector<TypeId> types, size_t depth)
    : types_(std::move(types)),
      depth_(depth),
      file_(std::make_shared<SpillFile>(pool)),
      memory_(pool, "rows on their way to disk") {
  while (unwritten_.size() < count) unwritten_.emplace_back(types_);
}

void HashParts::add(const Batch& batch, const Batch& keys) {
  std::vector<uint64_t> hashes(batch.rows, depth_ + 1);
  for (const Column& key : keys.columns) hash_column(key, hashes);
  std::array<std::vector<uint32_t>, count> rows;
  for (uint32_t row = 0; row < batch.rows; ++row)
    rows.at((hashes[row] >> 32) % count).push_back(row);  // A KeyTable uses the low half.
  size_t held = 0;
  for (size_t part = 0; part < count; ++part) {
    if (unwritten_[part].size() + rows.at(part).size() > max_batch_rows) write(part);
    unwritten_[part].append(batch.select(Selection(std::move(rows.at(part)))));
    if (unwritten_[part].heap_bytes() >= memory_.pool()->page_bytes()) write(part);
    held += unwritten_[part].heap_bytes();
  }
  if (!memory_.try_resize(held)) flush();  // Short pages are slower, but memory is what is lacking.
}

void HashParts::flush() {
  for (size_t part = 0; part < count; ++part) write(part);
  memory_.resize(0);
}

void HashParts::write(size_t part) {
  const RowBuffer rows = std::exchange(unwritten_[part], RowBuffer(types_));
  if (rows.size() > 0) pages_.at(part).push_back(file_->write(rows.select(Selection::range(0, rows.size()))));
}

}  // namespace tufa
