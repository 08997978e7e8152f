#pragma once

#include "optimizer/algebra/table.h"

namespace tufa {

/// Makes a column's distribution from values as a source's catalog prints them. One that cannot be read is left out,
/// since statistics must never keep a table from being read.
class DistributionBuilder {
 public:
  DistributionBuilder(Type type, double null_share) : type_(type), made_{.null_share = null_share} {}

  void add_common(std::string_view text, double share);
  void add_bound(std::string_view text, double share_so_far);
  /// Bounds with equally many of the values that are not common between each two.
  void add_even_bounds(const std::vector<std::string>& texts);
  Distribution finish();

 private:
  void add(std::vector<Distribution::Point>& points, std::string_view text, double share) const;

  Type type_;
  Distribution made_;
};

}  // namespace tufa
