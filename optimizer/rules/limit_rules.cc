#include "optimizer/rules/rules.h"

namespace tufa {
namespace {

// Columns are computed only for the rows that are kept, and one that a source cannot compute no longer keeps the limit
// out of that source. Those that the order needs stay below.
std::optional<Rel> limit_before_project(Builder& b, const Limit& limit, const Project& project) {
  std::vector<Assignment> below;
  std::vector<Assignment> above;
  ColumnSet sort_keys = columns_of(limit.order);
  for (const Assignment& assignment : project.computed) {
    (sort_keys.contains(assignment.column) ? below : above).push_back(assignment);
  }
  if (above.empty()) return std::nullopt;
  return b.project(b.limit(b.project(project.input, below), limit.order, limit.offset, limit.count), above);
}

}  // namespace

Rules limit_rules() { return {rule("limit_before_project", limit_before_project)}; }

}  // namespace tufa
