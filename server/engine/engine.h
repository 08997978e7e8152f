#pragma once

#include "core/memory.h"
#include "optimizer/optimizer.h"
#include "server/engine/backends.h"
#include "server/engine/setup.h"

namespace tufa {

/// What all sessions share. Making it connects to nothing.
class Engine {
 public:
  /// Each query is planned with `extensions`, to which the conventions' rules and the session's settings are added.
  Engine(const Config& config, std::span<const AdapterKind> kinds, OptimizerOptions extensions = {});

  /// With Enumerable's rules, but not yet those of any source.
  const OptimizerOptions& optimizer_options() const { return optimizer_options_; }
  /// Of all that a query might use, sorted.
  std::vector<std::string> rule_names() const;

  const std::vector<AdapterKind>& adapter_kinds() const { return kinds_; }
  const std::shared_ptr<MemoryPool>& memory() const { return memory_; }
  const ClientLimits& limits() const { return limits_; }
  Backends& backends() { return backends_; }
  QueryHistory& history() { return history_; }
  Directory& directory() { return directory_; }
  TimestampTz began() const { return began_; }

  std::shared_ptr<Setup> setup() const;
  /// Statements that begin after this have the sources, views and users of `config`. If it throws, nothing has changed.
  /// One thread calls it at a time.
  void set_up(const Config& config);

  /// Reads the configuration again and puts it to use. Returns a line for each change.
  using Reloader = std::function<std::vector<std::string>()>;
  /// It waits for a reload that is under way.
  void set_reloader(Reloader reloader);
  /// Runs the reloader, and logs the outcome with who has asked.
  std::vector<std::string> reload(std::string_view asker);
  bool has_last_reload_failed() const { return has_last_reload_failed_; }

  /// Ends the streams, which would never do so themselves. Other queries go on.
  std::atomic<bool> is_stopping = false;

 private:
  std::vector<AdapterKind> kinds_;
  OptimizerOptions optimizer_options_;
  std::shared_ptr<MemoryPool> memory_;
  ClientLimits limits_;
  QueryHistory history_;
  Backends backends_;
  Directory directory_;
  TimestampTz began_ = current_instant();

  mutable std::mutex setup_mutex_;
  std::shared_ptr<Setup> setup_;
  std::mutex reload_mutex_;
  Reloader reloader_;
  std::atomic<bool> has_last_reload_failed_ = false;
};

}  // namespace tufa
