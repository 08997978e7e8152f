#pragma once

#include "core/cancellation.h"
#include "optimizer/plan.h"
#include "optimizer/rule.h"

namespace tufa {

enum class Driver : uint8_t { top_down, iterative };

struct SearchOptions {
  Driver driver = Driver::top_down;
  /// Once so many steps are taken, the search ends as soon as it has a plan. Zero for no limit. Steps, unlike time,
  /// give the same plan on every run.
  size_t budget = 1'000'000;
  /// The iterative driver ends when its last rounds have lowered the cost by less than this share. Zero never does.
  double threshold = 0.01;
  /// Whether the top-down driver skips what its bounds show cannot win.
  bool prunes = true;

  /// Where to put a line for each step, and the memo as it is at the end, if anywhere.
  std::vector<std::string>* trace = nullptr;
  std::vector<std::string>* memo = nullptr;
  Cancellation cancellation;
};

/// The cheapest plan for `root` that has the traits. If there is none, it throws SQLSTATE 0A000 and names the operator
/// and the traits that no rule could give.
Plan search(Builder& b, Metadata& metadata, Rel root, const Traits& required, const Rules& rules,
            const SearchOptions& options = {});

}  // namespace tufa
