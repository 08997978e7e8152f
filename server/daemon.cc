#include "server/daemon.h"

#include <thread>

#include "server/http/metrics.h"

namespace tufa {

Daemon::Daemon(const Config& config, std::span<const AdapterKind> kinds, std::function<Config()> reread)
    : engine_(std::make_shared<Engine>(config, kinds)) {
  if (config.tls) check_tls(*config.tls);
  configure_log(config.log);
  std::vector<std::string> news;
  const std::shared_ptr<Setup> setup = engine_->setup();
  for (const std::shared_ptr<Source>& source : setup->sources())
    news.push_back("source " + source->convention().name());
  if (config.http) {
    http_.emplace(*config.http, [this](std::string_view path) { return page_at(path); });
    news.push_back("listening for HTTP on " + http_->address().to_string());
  }
  auto open = [&](std::string_view clients, const std::optional<ListenAddress>& address, auto listen) {
    if (!address) return;
    listeners_.push_back(listen(engine_, *address, config.tls));
    news.push_back(fmt::format("listening for {} on {}", clients, listeners_.back()->address().to_string()));
    if (!address->is_loopback() && !config.tls)
      write_log(LogLevel::warning, address->to_string() + " is open to the network with no TLS");
  };
  open("gRPC", config.grpc, listen_for_grpc);
  open("Postgres clients", config.postgres, listen_for_postgres);
  refresher_.emplace(engine_);
  if (reread != nullptr) engine_->set_reloader([this, reread = std::move(reread)] { return change_to(reread()); });
  is_ready_ = true;
  for (const std::string& line : news) write_log_always(LogLevel::info, line);
}

Daemon::~Daemon() { engine_->set_reloader(nullptr); }

void Daemon::reload() {
  try {
    engine_->reload("SIGHUP");
  } catch (const std::exception&) {
    return;
  }
}

// All that can refuse comes before the first change.
std::vector<std::string> Daemon::change_to(const Config& config) {
  std::vector<std::string> changes = changes_between(engine_->setup()->config(), config);
  if (config.tls) check_tls(*config.tls);
  engine_->set_up(config);
  refresher_->look_again();
  configure_log(config.log);
  for (const std::unique_ptr<Listener>& listener : listeners_) {
    if (config.tls) listener->use_certificates(*config.tls);
  }
  return changes;
}

void Daemon::drain() {
  is_ready_ = false;
  engine_->is_stopping = true;
  const std::chrono::milliseconds patience = engine_->setup()->config().limits.shutdown_timeout;
  std::list<std::jthread> at_the_same_time;
  for (const std::unique_ptr<Listener>& listener : listeners_)
    at_the_same_time.emplace_back([&] { listener->drain(patience); });
}

// Readiness does not depend on the sources: one that is down would take every replica away from the queries of the
// rest.
HttpPage Daemon::page_at(std::string_view path) const {
  if (path == "/metrics") return {200, metrics_of(*engine_), "text/plain; version=0.0.4; charset=utf-8"};
  if (path == "/livez") return {200, "alive\n"};
  if (path == "/readyz") return is_ready_ ? HttpPage{200, "ready\n"} : HttpPage{503, "starting or stopping\n"};
  return {404, "the pages are /metrics, /livez and /readyz\n"};
}

}  // namespace tufa
