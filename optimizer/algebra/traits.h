#pragma once

#include <string>
#include <vector>

#include "optimizer/algebra/columns.h"

namespace tufa {

class Convention;

struct SortKey {
  ColumnId column;
  bool descending = false;
  bool nulls_first = false;
  bool operator==(const SortKey&) const = default;
};

using Ordering = std::vector<SortKey>;

ColumnSet columns_of(const Ordering& order);
std::string to_string(const Ordering& order, const Columns& columns);

/// How rows are delivered, as opposed to which rows they are.
struct Traits {
  const Convention* convention = nullptr;  // None for a logical operator, which cannot run.
  Ordering order;

  bool is_logical() const { return convention == nullptr; }
  Traits unordered() const { return {convention, {}}; }
  Traits ordered_by(Ordering keys) const { return {convention, std::move(keys)}; }
  /// Rows in the order (a, b) are also in the order (a).
  bool satisfies(const Traits& required) const;
  bool operator==(const Traits&) const = default;
};

}  // namespace tufa
