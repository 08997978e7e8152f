#pragma once

#include "core/cancellation.h"
#include "optimizer/rule.h"

namespace tufa {

struct OptimizerOptions {
  /// The rules of each convention that the plan may use.
  Rules rules;
  Cancellation cancellation;
  /// Told the name of each rule that finds something.
  std::function<void(std::string_view rule)> on_fired;
};

/// Rewrites the query by the rules that always pay, then finds its cheapest plan that ends in `target`.
Rel optimize(Builder& b, const Query& query, const Convention& target, const OptimizerOptions& options);

}  // namespace tufa
