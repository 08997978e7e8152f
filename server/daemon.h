#pragma once

#include "server/http/listener.h"
#include "server/listener.h"
#include "server/views/refresher.h"

namespace tufa {

/// A gateway that is serving: an engine behind its listeners.
class Daemon {
 public:
  /// `reread` gives the configuration for a reload. It is null if there is no file.
  Daemon(const Config& config, std::span<const AdapterKind> kinds, std::function<Config()> reread);
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;
  ~Daemon();

  /// The log says what came of it.
  void reload();
  /// Takes no more clients, and gives those that are at work their time to finish.
  void drain();

 private:
  std::vector<std::string> change_to(const Config& config);
  HttpPage page_at(std::string_view path) const;

  const std::shared_ptr<Engine> engine_;
  std::atomic<bool> is_ready_ = false;
  std::optional<HttpListener> http_;  // It outlasts the others, so that they can be watched as they stop.
  std::vector<std::unique_ptr<Listener>> listeners_;
  std::optional<Refresher> refresher_;
};

}  // namespace tufa
