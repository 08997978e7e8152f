#pragma once

#include <optional>

#include "adapters/adapter.h"
#include "sql/binder.h"

namespace tufa {

struct ListenAddress {
  /// From "127.0.0.1:5433" or "[::1]:5433". Throws unless it is a loopback address, since there are no logins.
  static ListenAddress parse(std::string_view text);
  std::string to_string() const;

  std::string host;
  uint16_t port = 0;
};

struct Config {
  /// Reads a TOML file. An error names the file, the line and the key.
  static Config read(const std::filesystem::path& file, std::span<const AdapterKind> kinds);
  /// Adds a source from "NAME=URL".
  void add_source(std::string_view name_and_url, std::span<const AdapterKind> kinds);

  std::optional<ListenAddress> grpc;
  std::optional<ListenAddress> postgres;
  std::optional<size_t> memory_limit;
  std::vector<SourceConfig> sources;
  std::vector<View> views;
};

/// Throws if there is no such adapter.
const AdapterKind& adapter_named(std::string_view name, std::span<const AdapterKind> kinds);

}  // namespace tufa
