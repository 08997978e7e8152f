#pragma once

#include <filesystem>

#include "adapters/option.h"

namespace tufa {

struct Host {
  /// With brackets around an IPv6 address.
  std::string to_string() const;

  std::string name;
  uint16_t port;
};

/// scheme://user:password@host:port,host:port/path?key=value&key=value, with its %XX decoded.
struct Url {
  /// `form` is an example for errors, which never quote the URL. With no host it means this machine.
  static Url parse(std::string_view text, uint16_t usual_port, std::string_view form);
  /// Says that "the URL" has a problem.
  [[noreturn]] void fail(std::string_view problem) const;

  std::string form;
  std::string user;
  std::string password;
  std::vector<Host> hosts;
  std::string path;
  Option options;
};

/// Throws at a % that is not followed by two hexadecimal digits.
std::string percent_decoded(std::string_view text);
/// For a part of a path or a query. It leaves commas and stars as they are.
std::string percent_encoded(std::string_view text);
/// From key=value&key=value.
Option options_in_query(std::string_view query);
/// Those of the config file and those of the URL, which may be only these. None may be in both.
Option all_options(Option of_config, const Option& of_url, const std::vector<std::string>& keys);

/// How to encrypt a connection, for a driver that has no options of its own for that.
struct ClientTls {
  enum class Mode : uint8_t { off, required, verified };

  static inline const std::vector<std::string> keys{"tls", "tls_ca", "tls_cert", "tls_key"};
  static ClientTls from(const Option& options, const std::filesystem::path& base_directory);

  Mode mode = Mode::off;
  std::filesystem::path authority;  // Empty for the system's own.
  std::filesystem::path certificate;
  std::filesystem::path key;
};

}  // namespace tufa
