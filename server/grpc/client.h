#pragma once

#include "server/engine/result.h"

// Calls to a running gateway, for the command line.

namespace tufa {

Result execute_on_server(const std::string& address, const std::string& sql);

struct AdapterListing {
  Result adapters;
  Result sources;
};
AdapterListing list_adapters_on_server(const std::string& address);

}  // namespace tufa
