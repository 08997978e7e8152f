#pragma once

#include "adapters/adapter.h"
#include "adapters/url.h"
#include "conventions/cluster/cluster_convention.h"

namespace tufa::spark {

struct Settings {
  static std::vector<std::string> keys();
  explicit Settings(const SourceConfig& config);

  Url url;
  ClientTls tls;
  std::string catalog;  // Empty for the server's usual one.
  std::string schema = "default";
  ClusterShape shape;
  std::chrono::milliseconds jdbc_timeout = std::chrono::hours(1);
};

}  // namespace tufa::spark
