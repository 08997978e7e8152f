#pragma once

#include <optional>

#include "adapters/adapter.h"
#include "server/access/users.h"
#include "server/monitor/log.h"
#include "server/views/materialized_config.h"
#include "sql/binder.h"

namespace tufa {

struct ListenAddress {
  /// From "127.0.0.1:5433" or "[::1]:5433". Throws unless it is a loopback address or `may_be_public`.
  static ListenAddress parse(std::string_view text, bool may_be_public);
  std::string to_string() const;
  bool is_loopback() const;
  bool operator==(const ListenAddress&) const = default;

  std::string host;
  uint16_t port = 0;
};

/// What the files hold, in PEM.
struct TlsConfig {
  bool operator==(const TlsConfig&) const = default;

  std::string certificate;
  std::string key;
  std::string client_authority;  // Empty if clients are not asked for certificates.
  bool requires_client_certificate = false;
};

struct ClientLimits {
  size_t max_clients = 5000;
  std::chrono::milliseconds login_timeout = std::chrono::seconds(30);
  std::chrono::milliseconds idle_timeout = std::chrono::hours(24);  // Zero for none.
  std::chrono::milliseconds shutdown_timeout = std::chrono::seconds(10);
};

struct Config {
  /// Reads a TOML file. An error names the file, the line and the key.
  static Config read(const std::filesystem::path& file, std::span<const AdapterKind> kinds);
  /// Adds a source from "NAME=URL".
  void add_source(std::string_view name_and_url, std::span<const AdapterKind> kinds);

  bool may_be_public() const { return !users.empty() || allows_anonymous; }
  /// The schema of the views: public, unless a source has that name.
  std::string views_schema() const;
  /// Those that are not materialized.
  std::vector<View> plain_views() const;

  std::optional<ListenAddress> grpc;
  std::optional<ListenAddress> postgres;
  std::optional<ListenAddress> http;
  std::optional<TlsConfig> tls;
  bool allows_anonymous = false;
  ClientLimits limits;
  std::optional<size_t> memory_limit;
  std::filesystem::path spill_directory;  // Empty for the system's temporary one.
  std::optional<size_t> spill_limit;
  std::vector<SourceConfig> sources;
  std::vector<View> views;  // Those of the next that have a name are among them.
  std::vector<MaterializedConfig> materialized_views;
  std::vector<User> users;
  LogConfig log;
};

/// A line for each. Throws if one of them would need a restart.
std::vector<std::string> changes_between(const Config& before, const Config& after);

/// Throws if there is no such adapter.
const AdapterKind& adapter_named(std::string_view name, std::span<const AdapterKind> kinds);
/// Throws SQLSTATE F0000 if it cannot be read.
std::string read_whole_file(const std::filesystem::path& file);

}  // namespace tufa
