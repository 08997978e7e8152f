#pragma once

#include <atomic>

#include "adapters/adapter.h"
#include "adapters/url.h"

namespace tufa {

/// The hosts of a cluster, any of which will do. Connections are spread over those that answer.
class HostList {
 public:
  explicit HostList(std::vector<Host> hosts) : hosts_(std::move(hosts)), retry_times_(hosts_.size()) {}

  /// Throws as `Adapter::connect` does. A password that one host refuses is not tried on the others.
  std::unique_ptr<Connection> connect(const std::function<std::unique_ptr<Connection>(const Host&)>& attempt) const;

 private:
  using Clock = std::chrono::steady_clock;

  std::vector<Host> hosts_;
  mutable std::atomic<size_t> turn_ = 0;
  mutable std::vector<std::atomic<Clock::time_point>> retry_times_;  // Until then, a host that failed comes last.
};

}  // namespace tufa
