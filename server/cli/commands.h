#pragma once

#include <string>
#include <vector>

#include "server/cli/output.h"

// What each subcommand does. They throw what the user should be told.

namespace tufa {

inline constexpr std::string_view default_grpc_address = "127.0.0.1:50051";
inline constexpr std::string_view default_postgres_address = "127.0.0.1:5433";

struct CommandOptions {
  std::string config_file;
  std::vector<std::string> sources;  // Each NAME=URL.
  std::string grpc;
  std::string postgres;
  std::string server;
  std::string user;
  bool uses_tls = false;
  std::string tls_authority;  // These three are files.
  std::string tls_certificate;
  std::string tls_key;
  OutputFormat format = OutputFormat::table;
  std::string dialect;
  std::string sql;
};

/// Returns after SIGINT, or after SIGTERM once its clients have finished.
void serve(const CommandOptions& options);
void query(const CommandOptions& options);
void print_translation(const CommandOptions& options);
void print_verifier();
void admin_adapters(const CommandOptions& options);

}  // namespace tufa
