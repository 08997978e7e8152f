#include "server/cli/commands.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <thread>

#include "adapters/registry.h"
#include "server/allocation_ceiling.h"
#include "server/engine/session.h"
#include "server/engine/translate.h"
#include "server/grpc/client.h"
#include "server/listener.h"

namespace tufa {
namespace {

Config config_from(const CommandOptions& options) {
  Config config = options.config_file.empty() ? Config() : Config::read(options.config_file, builtin_adapters());
  for (const std::string& source : options.sources) config.add_source(source, builtin_adapters());
  if (!options.grpc.empty()) config.grpc = ListenAddress::parse(options.grpc, config.may_be_public());
  if (!options.postgres.empty()) config.postgres = ListenAddress::parse(options.postgres, config.may_be_public());
  return config;
}

/// From a terminal without showing it, or else the first line of standard input.
std::string ask_for_password() {
  termios before{};
  const bool is_terminal = tcgetattr(STDIN_FILENO, &before) == 0;
  if (is_terminal) {
    termios quiet = before;
    quiet.c_lflag = (quiet.c_lflag & ~ECHO) | ECHONL;
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &quiet);
    std::cerr << "Password: ";
  }
  std::string password;
  std::getline(std::cin, password);
  if (is_terminal) tcsetattr(STDIN_FILENO, TCSANOW, &before);
  if (password.ends_with('\r')) password.pop_back();
  if (password.empty()) throw SqlError(sqlstate::invalid_password, "the password is empty");
  return password;
}

Gateway gateway_from(const CommandOptions& options) {
  auto content = [](const std::string& file) { return file.empty() ? "" : read_whole_file(file); };
  const char* password = std::getenv("TUFA_PASSWORD");
  return {.address = options.server.empty() ? std::string(default_grpc_address) : options.server,
          .user = options.user,
          .password = options.user.empty()  ? ""
                      : password != nullptr ? password
                                            : ask_for_password(),
          .uses_tls = options.uses_tls || !options.tls_authority.empty() || !options.tls_certificate.empty(),
          .authority = content(options.tls_authority),
          .certificate = content(options.tls_certificate),
          .key = content(options.tls_key)};
}

// Each client takes one, and the usual soft limit is about a thousand.
void allow_many_files() {
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

void print_line(std::string_view text) {
  if (!(std::cout << text << std::endl)) throw SqlError(sqlstate::system_error, "cannot write the output");
}

void warn(const std::string& message) { std::cerr << "warning: " << printable(message) << '\n'; }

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
    config.grpc = ListenAddress::parse(default_grpc_address, false);
    config.postgres = ListenAddress::parse(default_postgres_address, false);
  }

  if (config.tls) check_tls(*config.tls);
  allow_many_files();
  const StopSignals stop;
  spdlog::set_default_logger(spdlog::stderr_logger_mt("tufa"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%e%z %l %v");
  auto engine = std::make_shared<Engine>(config, builtin_adapters());
  for (const Source& source : engine->sources()) spdlog::info("source {}", printable(source.convention().name()));
  std::unique_ptr<Listener> grpc = config.grpc ? listen_for_grpc(engine, *config.grpc, config.tls) : nullptr;
  std::unique_ptr<Listener> postgres =
      config.postgres ? listen_for_postgres(engine, *config.postgres, config.tls) : nullptr;
  if (grpc != nullptr) spdlog::info("listening for gRPC on {}", grpc->address().to_string());
  if (postgres != nullptr) spdlog::info("listening for Postgres clients on {}", postgres->address().to_string());
  for (const std::optional<ListenAddress>& address : {config.grpc, config.postgres}) {
    if (address && !address->is_loopback() && !config.tls)
      spdlog::warn("{} is open to the network with no TLS", address->to_string());
  }

  const int signal = stop.wait();
  spdlog::info("stopping on signal {}", signal);
  if (signal != SIGTERM) return;
  auto drain = [&](Listener* listener) {
    if (listener != nullptr) listener->drain(config.limits.shutdown_timeout);
  };
  const std::jthread at_the_same_time(drain, grpc.get());
  drain(postgres.get());
}

void query(const CommandOptions& options) {
  if (!options.server.empty())
    return print_result(std::cout, execute_on_server(gateway_from(options), options.sql, warn), options.format);

  // The first Ctrl-C cancels, so that the sources stop too. The second one ends the process.
  const Cancellation cancellation;
  std::thread([stop = StopSignals(), cancellation] {
    stop.wait();
    cancellation.cancel();
    std::_Exit(128 + stop.wait());
  }).detach();
  auto engine = std::make_shared<Engine>(config_from(options), builtin_adapters());
  const AllocationCeiling ceiling(*engine->memory());
  Session session(std::move(engine));
  print_result(std::cout, session.execute(session.prepare(options.sql, cancellation), {}, cancellation),
               options.format);
  for (const Notice& notice : session.take_notices()) warn(notice.about.message);
}

void print_translation(const CommandOptions& options) {
  auto engine = std::make_shared<Engine>(config_from(options), builtin_adapters());
  print_line(translate(engine, options.sql, options.dialect));
}

void print_verifier() { print_line(Verifier::of(ask_for_password()).to_string()); }

void admin_adapters(const CommandOptions& options) {
  AdapterListing listing = list_adapters_on_server(gateway_from(options));
  print_result(std::cout, listing.adapters, OutputFormat::table);
  std::cout << '\n';
  print_result(std::cout, listing.sources, OutputFormat::table);
}

}  // namespace tufa
