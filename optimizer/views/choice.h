#pragma once

#include "optimizer/metadata/metadata.h"
#include "optimizer/rule.h"

namespace tufa {

/// The rows of any one of its inputs, which are forms of one query.
struct Choice : Union {
  static constexpr std::string_view name = "Choice";
};

/// Each input competes for a subset in `target`, under a projection that gives it the choice's columns.
Rule choice_rule(const Convention& target);
std::shared_ptr<const MetadataProvider> choice_estimates();

}  // namespace tufa
