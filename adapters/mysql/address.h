#pragma once

#include <string>
#include <string_view>

namespace tufa::mysql {

struct Address {
  /// From mysql://user:password@host:port/database?socket=/path. Throws if it is malformed.
  static Address parse(std::string_view url);

  std::string user;
  std::string password;
  std::string host = "127.0.0.1";
  int port = 3306;
  std::string socket;
  std::string database;
};

}  // namespace tufa::mysql
