#pragma once

// GCC 12 takes the move of an empty InlinedVector for a read of uninitialised memory.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <absl/container/inlined_vector.h>
#pragma GCC diagnostic pop

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "core/type.h"

namespace tufa {

struct TableColumn;
class Convention;

/// Names a column throughout one query, so that moving an operator renumbers nothing.
enum class ColumnId : uint32_t {};
using ColumnList = std::vector<ColumnId>;

class ColumnSet {
 public:
  ColumnSet() = default;
  explicit ColumnSet(std::span<const ColumnId> columns);
  static ColumnSet of(ColumnId column) { return ColumnSet({&column, 1}); }

  void add(ColumnId column);
  bool contains(ColumnId column) const;
  bool contains(const ColumnSet& other) const;
  bool intersects(const ColumnSet& other) const { return !(*this & other).empty(); }
  bool empty() const { return words_.empty(); }
  /// In ascending order.
  ColumnList list() const;
  uint64_t hash() const;

  ColumnSet& operator|=(const ColumnSet& other);
  friend ColumnSet operator|(ColumnSet a, const ColumnSet& b) { return a |= b; }
  friend ColumnSet operator&(ColumnSet a, const ColumnSet& b);
  friend ColumnSet operator-(ColumnSet a, const ColumnSet& b);
  bool operator==(const ColumnSet&) const = default;

 private:
  uint64_t word(size_t i) const { return i < words_.size() ? words_[i] : 0; }
  void trim();

  absl::InlinedVector<uint64_t, 2> words_;  // Never ends in zero, so equal sets have equal words.
};

struct ColumnInfo {
  std::string name;  // For plans, where it may be qualified: "o.total".
  Type type;
  const TableColumn* origin = nullptr;  // Set if a scan makes the column.
  const Convention* home = nullptr;     // That scan's.
};

/// All the columns of one query.
class Columns {
 public:
  ColumnId add(ColumnInfo info);
  const ColumnInfo& operator[](ColumnId column) const { return infos_[static_cast<size_t>(column)]; }
  size_t size() const { return infos_.size(); }
  /// A name that an earlier column has gets a suffix, so that a plan is never ambiguous.
  std::string name(ColumnId column) const;
  std::string names(std::span<const ColumnId> columns) const;

 private:
  std::deque<ColumnInfo> infos_;
};

}  // namespace tufa
