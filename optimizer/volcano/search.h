#pragma once

#include "core/cancellation.h"
#include "optimizer/rule.h"

namespace tufa {

/// Fires the rules until they find nothing new, and returns the cheapest plan for `root` that has the traits.
Rel search(Builder& b, Rel root, const Traits& required, const Rules& rules, const Cancellation& cancellation = {});

}  // namespace tufa
