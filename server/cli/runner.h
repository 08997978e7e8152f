#pragma once

#include "server/cli/options.h"
#include "server/grpc/client.h"

namespace tufa {

/// Where `tufa query` sends its SQL: to a gateway, or to an engine in this process.
class Runner {
 public:
  using Consumer = std::function<void(const Result&)>;

  virtual ~Runner() = default;
  /// Runs one request, of which only the last statement may give rows. It returns when `consume` has.
  virtual void run(const std::string& sql, const Onlooker& onlooker, const Consumer& consume) = 0;
  /// Runs one statement of a series, in which what it sets holds for the next.
  virtual void run_next(const std::string& sql, const Onlooker& onlooker, const Consumer& consume) {
    run(sql, onlooker, consume);
  }
};

std::unique_ptr<Runner> runner_on_server(Gateway gateway);
std::unique_ptr<Runner> runner_in_process(const Config& config);

}  // namespace tufa
