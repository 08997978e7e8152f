#pragma once

#include <memory>

#include "core/geometry/shape.h"

namespace tufa {

/// An R-tree of numbered boxes, packed once. Several threads may search it.
class BoxTree {
 public:
  using Entry = std::pair<geometry::Box, uint32_t>;
  /// With what it takes to build it.
  static constexpr size_t bytes_per_entry = 4 * sizeof(Entry);

  explicit BoxTree(const std::vector<Entry>& entries = {});

  /// Appends the numbers of those that meet the box.
  void find(const geometry::Box& box, std::vector<uint32_t>& numbers) const;

 private:
  struct Tree;
  std::shared_ptr<const Tree> tree_;
};

}  // namespace tufa
