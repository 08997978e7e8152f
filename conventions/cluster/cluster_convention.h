#pragma once

#include <chrono>

#include "conventions/remote/sql_convention.h"

namespace tufa {

/// What a cluster's config says of it.
struct ClusterShape {
  bool is_engine = true;  // Whether it may be given the rows of other sources.
  size_t parallelism = 16;
  std::chrono::milliseconds startup{1000};  // Of each statement.
  size_t upload_limit = size_t{256} << 20;
};

/// An SQL source that spreads its work over many workers. With the rules of engine.h, it also works on rows that it
/// does not hold.
class ClusterConvention final : public SqlConvention {
 public:
  ClusterConvention(std::string_view kind, std::string source, const Dialect& dialect, ClusterShape shape);

  const ClusterShape& shape() const { return shape_; }

  Rules pushdown_rules() const override;
  std::vector<std::string> capabilities() const override;
  ReadRequest request(const Converter& converter, const Columns& columns) const override;
  const SourceSpeeds& speeds() const override { return speeds_; }
  Cost cost(Rel rel, double rows, Metadata& metadata) const override;

 private:
  Cost shared_out(Cost work) const { return work / static_cast<double>(shape_.parallelism); }
  Cost cost_of_work(Rel rel, double rows, Metadata& metadata) const;

  ClusterShape shape_;
  SourceSpeeds speeds_;
};

}  // namespace tufa
