#pragma once

#include "core/batch.h"

namespace tufa {

/// Rows copied into one long vector for each column, where any of them can be reached by number.
class RowBuffer {
 public:
  explicit RowBuffer(std::span<const TypeId> types);

  void append(const Batch& batch);
  /// Shares the vectors, so nothing may be appended while the batch lives.
  Batch select(const Selection& rows) const;
  /// Rows of NULLs, of the buffer's types.
  Batch nulls(size_t count) const;

  size_t size() const { return size_; }
  const Vector& column(size_t position) const { return *vectors_[position]; }
  size_t heap_bytes() const;

 private:
  std::vector<std::shared_ptr<Vector>> vectors_;
  size_t size_ = 0;
};

}  // namespace tufa
