#pragma once

#include "conventions/enumerable/row_buffer.h"
#include "core/spill.h"

namespace tufa {

/// Rows on disk, split so that those with equal keys are in one part. Each part keeps its rows in the order they came.
class HashParts {
 public:
  static constexpr size_t count = 32;

  /// Splitting a part again takes a greater `depth`.
  HashParts(const std::shared_ptr<MemoryPool>& pool, std::vector<TypeId> types, size_t depth);

  void add(const Batch& batch, const Batch& keys);
  /// Must come after the last `add`.
  void flush();
  bool is_empty(size_t part) const { return pages_.at(part).empty(); }
  StreamPtr read(size_t part) const { return std::make_unique<SpilledStream>(file_, pages_.at(part)); }

 private:
  void write(size_t part);

  std::vector<TypeId> types_;
  size_t depth_;
  std::shared_ptr<SpillFile> file_;
  std::vector<RowBuffer> unwritten_;
  std::array<std::vector<SpillFile::Extent>, count> pages_;
  Reservation memory_;
};

}  // namespace tufa
