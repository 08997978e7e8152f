#pragma once

#include <string>
#include <vector>

#include "server/cli/output.h"

namespace tufa {

struct Config;
struct Gateway;

inline constexpr std::string_view default_grpc_address = "127.0.0.1:50051";
inline constexpr std::string_view default_postgres_address = "127.0.0.1:5433";

/// What the command line has said.
struct CommandOptions {
  Config config() const;
  /// The same, with at least one listener for queries.
  Config config_to_serve() const;
  /// It may ask for the password.
  Gateway gateway() const;

  std::string config_file;
  std::vector<std::string> sources;  // Each NAME=URL.
  std::string grpc;
  std::string postgres;
  std::string http;
  bool is_offline = false;

  std::string server;
  std::string user;
  bool uses_tls = false;
  std::string tls_authority;  // These three are files.
  std::string tls_certificate;
  std::string tls_key;

  OutputStyle output;
  bool shows_time = false;
  std::string dialect;
  std::optional<std::string> sql;
  std::optional<std::string> script_file;

  // Of `tufa admin`.
  std::string source;
  std::string table;
  uint64_t query_id = 0;
  bool only_running = false;
};

/// From a terminal without showing it, or else the first line of standard input.
std::string ask_for_password();

}  // namespace tufa
