#pragma once

#include "adapters/postgres/client.h"
#include "conventions/cluster/delivery.h"

namespace tufa::postgres {

/// For the PostgreSQL JDBC driver. Throws if the config has no jdbc_url and its url cannot be made into one.
std::unique_ptr<JdbcEndpoint> jdbc_endpoint(const SourceConfig& config);

/// See `Connection::stop_statements`.
size_t stop_statements(const Client& client, const std::string& label);

}  // namespace tufa::postgres
