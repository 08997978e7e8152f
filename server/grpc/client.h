#pragma once

#include "server/engine/result.h"

// Calls to a running gateway, for the command line.

namespace tufa {

/// Where it is, and how to get in.
struct Gateway {
  std::string address;
  std::string user;
  std::string password;
  bool uses_tls = false;
  std::string authority;  // These three are in PEM. With no authority, it trusts those that the system does.
  std::string certificate;
  std::string key;
};

using Warn = std::function<void(const std::string& message)>;
/// `warn` is called for each notice, after the last row.
Result execute_on_server(const Gateway& gateway, const std::string& sql, Warn warn);

struct AdapterListing {
  Result adapters;
  Result sources;
};
AdapterListing list_adapters_on_server(const Gateway& gateway);

}  // namespace tufa
