#pragma once

#include <mutex>

#include "server/cli/commands.h"
#include "server/cli/runner.h"
#include "server/cli/signals.h"

namespace tufa {

/// Runs statements for someone at the command line, and prints their rows, progress, times and errors. The first Ctrl-C
/// cancels, so that the sources stop too, and the second ends the process. It must be made before any thread.
class Console {
 public:
  Console(const CommandOptions& options, bool is_interactive);

  /// One request, whose result is printed even if it has no columns.
  ExitStatus run_request(const std::string& sql);
  /// One statement of a series.
  ExitStatus run_statement(const std::string& sql, size_t first_line = 1);
  /// The first value of the answer. It throws, and prints nothing.
  std::string ask(const std::string& sql);
  const HeldSignals& signals() const { return signals_; }

  OutputStyle style;
  bool shows_time;

 private:
  /// What the thread that waits for signals shares. That one is never joined.
  struct Interruptions {
    std::mutex mutex;
    std::optional<std::stop_source> running;
  };

  std::stop_token begin();
  void end();
  ExitStatus attend(const std::string& sql, size_t first_line, bool is_of_a_series);

  const HeldSignals signals_{SIGINT, SIGTERM};
  const std::shared_ptr<Interruptions> interruptions_ = std::make_shared<Interruptions>();
  std::unique_ptr<Runner> runner_;
};

}  // namespace tufa
