#pragma once

#include "adapters/url.h"

namespace tufa::mysql {

struct Address {
  /// From mysql://user:password@host:port/database?option=value&... Throws if it is malformed.
  static Address parse(std::string_view text);

  std::string user;
  std::string password;
  Host host;
  std::string socket;
  std::string database;

  enum class Tls : uint8_t { off, required, verified } tls = Tls::off;
  std::string tls_authority;  // These three are files.
  std::string tls_certificate;
  std::string tls_key;
};

}  // namespace tufa::mysql
