#include "server/cli/options.h"

#include <termios.h>
#include <unistd.h>

#include <iostream>

#include "adapters/registry.h"
#include "server/engine/config.h"
#include "server/grpc/client.h"

namespace tufa {

Config CommandOptions::config() const {
  Config config = config_file.empty() ? Config() : Config::read(config_file, builtin_adapters());
  for (const std::string& name_and_url : sources) config.add_source(name_and_url, builtin_adapters());
  if (!grpc.empty()) config.grpc = ListenAddress::parse(grpc, config.may_be_public());
  if (!postgres.empty()) config.postgres = ListenAddress::parse(postgres, config.may_be_public());
  if (!http.empty()) config.http = ListenAddress::parse(http, true);
  return config;
}

Config CommandOptions::config_to_serve() const {
  Config read = config();
  if (read.grpc || read.postgres) return read;
  if (!config_file.empty()) {
    throw SqlError(sqlstate::config_file_error, "{} names no listener", config_file)
        .with_hint(fmt::format(R"(Under [server], add grpc = "{}" or postgres = "{}".)", default_grpc_address,
                               default_postgres_address));
  }
  read.grpc = ListenAddress::parse(default_grpc_address, false);
  read.postgres = ListenAddress::parse(default_postgres_address, false);
  return read;
}

Gateway CommandOptions::gateway() const {
  auto content = [](const std::string& file) { return file.empty() ? "" : read_whole_file(file); };
  const char* password = std::getenv("TUFA_PASSWORD");
  return {.address = server.empty() ? std::string(default_grpc_address) : server,
          .user = user,
          .password = user.empty()          ? ""
                      : password != nullptr ? password
                                            : ask_for_password(),
          .uses_tls = uses_tls || !tls_authority.empty() || !tls_certificate.empty(),
          .authority = content(tls_authority),
          .certificate = content(tls_certificate),
          .key = content(tls_key)};
}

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
  if (password.empty()) throw SqlError(sqlstate::invalid_parameter_value, "the password is empty");
  return password;
}

}  // namespace tufa
