#pragma once

#include "conventions/enumerable/evaluator.h"
#include "conventions/enumerable/key_table.h"
#include "core/geometry/shape.h"
#include "optimizer/algebra/expr_builder.h"

namespace tufa {

/// What the held input of a join has for one condition, as tests that the source of the other input can apply.
class ShippedKeys {
 public:
  static constexpr size_t most_planned = 100'000;  // No plan counts on listing more.

  /// `condition` compares an expression of the other input, on its left, with one of the held input.
  ShippedKeys(Execution& execution, Expr condition);

  void add(Evaluator& evaluator, const Batch& held);

  /// How many keys there are. Nothing if they are too many to list, or the condition is no equality.
  std::optional<size_t> count() const { return distinct_ ? std::optional(distinct_->size()) : std::nullopt; }
  /// Whether the subject matches one of some of them.
  Expr list(Expr subject, size_t first, size_t count);
  /// All of them in order, if they are integers and NULL matches nothing.
  std::optional<std::vector<int64_t>> integers() const;
  /// Whether it is in the range of all of them.
  Expr bounds(Expr subject);

 private:
  void widen_bounds(const Column& values, size_t rows);
  void widen_extent(const Column& shapes);
  Expr or_null(Expr test, Expr subject, bool has_null);

  Expr condition_;
  ExprBuilder b_;  // Its own, since a plan does not change while it runs.
  std::optional<KeyTable> distinct_;
  std::optional<Value> least_;
  std::optional<Value> greatest_;
  std::optional<geometry::Box> extent_;  // In place of those two, for &&.
  bool has_null_ = false;
  bool has_failed_ = false;
};

using KeysByCondition = std::vector<std::shared_ptr<ShippedKeys>>;

/// Opens an input that has key filters for the conditions. Fill `keys` before pulling from it.
StreamPtr open_with_keys(Execution& execution, Rel input, const ColumnList& wanted, std::span<const Expr> conditions,
                         KeysByCondition& keys);

}  // namespace tufa
