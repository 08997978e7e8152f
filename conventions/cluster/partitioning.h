#pragma once

#include "optimizer/algebra/rel.h"

namespace tufa {

/// The trait of distribution: how rows are spread over a cluster's workers. With none they may be anywhere.
class Partitioning final : public Trait {
 public:
  /// All in one place.
  static TraitPtr single() { return TraitPtr(new Partitioning("single", {})); }
  /// Rows that agree on the keys are in one place, as are those of other rows that are hashed on equal keys.
  static TraitPtr hashed(const ColumnList& keys, const Columns& names) {
    return TraitPtr(new Partitioning("hashed by " + names.names(keys), keys));
  }
  /// The first that the traits have, or null.
  static const Partitioning* in(const Traits& traits);

  bool is_single() const { return keys_.empty(); }
  std::string to_string() const override { return text_; }
  bool passes_through(Rel physical) const override;

 private:
  Partitioning(std::string text, std::span<const ColumnId> keys) : text_(std::move(text)), keys_(keys) {}

  std::string text_;
  ColumnSet keys_;
};

/// What enforces a partitioning: a shuffle. The cluster's statement does not have it, and its own planner puts it back.
struct Exchange {
  static constexpr std::string_view name = "Exchange";
  Rel input;

  ColumnSet columns() const { return input.columns(); }
  static ColumnSet reads() { return {}; }
  static std::string describe(const Columns& /*names*/) { return ""; }
  bool operator==(const Exchange&) const = default;
};

}  // namespace tufa
