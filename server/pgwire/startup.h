#pragma once

#include "core/big_endian.h"
#include "server/access/users.h"

namespace tufa::pgwire {

/// What a client's startup message asks for.
struct Startup {
  /// From what follows the protocol's version.
  explicit Startup(BigEndianReader body);

  Login login{.user = "", .database = ""};
  std::vector<std::pair<std::string, std::string>> settings;  // In the order that they take effect.
  std::vector<std::string> unknown_options;
};

}  // namespace tufa::pgwire
