#pragma once

#include "core/spill.h"

namespace tufa {

/// Reads a store from its start, and leaves it as it is.
class StoredRows final : public Stream {
 public:
  explicit StoredRows(const BatchStore& store) : store_(store) {}

  std::optional<Batch> next() override { return next_ < store_.size() ? std::optional(store_[next_++]) : std::nullopt; }

 private:
  const BatchStore& store_;
  size_t next_ = 0;
};

}  // namespace tufa
