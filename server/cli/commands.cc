#include "server/cli/commands.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <iostream>
#include <thread>

#include "adapters/registry.h"
#include "server/engine/session.h"
#include "server/engine/translate.h"
#include "server/grpc/client.h"
#include "server/listener.h"

namespace tufa {
namespace {

Config config_from(const CommandOptions& options) {
  Config config = options.config_file.empty() ? Config() : Config::read(options.config_file, builtin_adapters());
  for (const std::string& source : options.sources) config.add_source(source, builtin_adapters());
  if (!options.grpc.empty()) config.grpc = ListenAddress::parse(options.grpc);
  if (!options.postgres.empty()) config.postgres = ListenAddress::parse(options.postgres);
  return config;
}

/// Holds SIGINT and SIGTERM back for `wait`. It must be made before any thread, since threads inherit that.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGINT);
    sigaddset(&signals_, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  int wait() const {
    int signal = 0;
    sigwait(&signals_, &signal);
    return signal;
  }

 private:
  sigset_t signals_{};
};

}  // namespace

void serve(const CommandOptions& options) {
  Config config = config_from(options);
  if (!config.grpc && !config.postgres) {
    if (!options.config_file.empty()) {
      throw SqlError(sqlstate::config_file_error, "{} names no listener", options.config_file)
          .with_hint(fmt::format(R"(Under [server], add grpc = "{}" or postgres = "{}".)", default_grpc_address,
                                 default_postgres_address));
    }
    config.grpc = ListenAddress::parse(default_grpc_address);
    config.postgres = ListenAddress::parse(default_postgres_address);
  }

  const StopSignals stop;
  spdlog::set_default_logger(spdlog::stderr_logger_mt("tufa"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%e%z %l %v");
  auto engine = std::make_shared<Engine>(config, builtin_adapters());
  for (const Source& source : engine->sources()) spdlog::info("source {}", printable(source.convention().name()));
  std::unique_ptr<Listener> grpc = config.grpc ? listen_for_grpc(engine, *config.grpc) : nullptr;
  std::unique_ptr<Listener> postgres = config.postgres ? listen_for_postgres(engine, *config.postgres) : nullptr;
  if (grpc != nullptr) spdlog::info("listening for gRPC on {}", grpc->address().to_string());
  if (postgres != nullptr) spdlog::info("listening for Postgres clients on {}", postgres->address().to_string());
  spdlog::info("stopping on signal {}", stop.wait());
}

void query(const CommandOptions& options) {
  if (!options.server.empty())
    return print_result(std::cout, execute_on_server(options.server, options.sql), options.format);

  // The first Ctrl-C cancels, so that the sources stop too. The second one ends the process.
  const Cancellation cancellation;
  std::thread([stop = StopSignals(), cancellation] {
    stop.wait();
    cancellation.cancel();
    std::_Exit(128 + stop.wait());
  }).detach();
  Session session(std::make_shared<Engine>(config_from(options), builtin_adapters()));
  print_result(std::cout, session.execute(session.prepare(options.sql), {}, cancellation), options.format);
}

void print_translation(const CommandOptions& options) {
  auto engine = std::make_shared<Engine>(config_from(options), builtin_adapters());
  if (!(std::cout << translate(engine, options.sql, options.dialect) << std::endl))
    throw SqlError(sqlstate::system_error, "cannot write the output");
}

void admin_adapters(const CommandOptions& options) {
  AdapterListing listing =
      list_adapters_on_server(options.server.empty() ? std::string(default_grpc_address) : options.server);
  print_result(std::cout, listing.adapters, OutputFormat::table);
  std::cout << '\n';
  print_result(std::cout, listing.sources, OutputFormat::table);
}

}  // namespace tufa
