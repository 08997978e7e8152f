#pragma once

#include <memory>
#include <string>
#include <vector>

#include "optimizer/algebra/columns.h"

namespace tufa {

class Convention;
class Rel;

struct SortKey {
  ColumnId column;
  bool descending = false;
  bool nulls_first = false;
  bool operator==(const SortKey&) const = default;
};

using Ordering = std::vector<SortKey>;

ColumnSet columns_of(const Ordering& order);
Ordering ascending(std::span<const ColumnId> columns);
std::string to_string(const Ordering& order, const Columns& columns);

/// A trait of a kind that a user of the library adds, such as how rows are partitioned. The user's own enforcer rule
/// gives it.
class Trait {
 public:
  virtual ~Trait() = default;

  /// As in plans. Two traits that print alike are the same.
  virtual std::string to_string() const = 0;
  virtual bool satisfies(const Trait& required) const { return to_string() == required.to_string(); }
  /// Whether an operator with one input has this trait if its input does.
  virtual bool passes_through(Rel physical) const = 0;
};

using TraitPtr = std::shared_ptr<const Trait>;

/// How rows are delivered, as opposed to which rows they are.
struct Traits {
  const Convention* convention = nullptr;  // None for a logical operator, which cannot run.
  Ordering order;
  std::vector<TraitPtr> others;

  bool is_logical() const { return convention == nullptr; }
  /// These two keep only the convention.
  Traits unordered() const { return {convention, {}}; }
  Traits ordered_by(Ordering keys) const { return {convention, std::move(keys)}; }
  /// Rows in the order (a, b) are also in the order (a).
  bool satisfies(const Traits& required) const;
  std::string to_string(const Columns& columns) const;
  bool operator==(const Traits& other) const;
};

}  // namespace tufa
