#pragma once

#include "adapters/mysql/client.h"
#include "conventions/cluster/delivery.h"

namespace tufa::mysql {

/// For Connector/J or MariaDB's driver. Throws if the config has no jdbc_url and its url cannot be made into one.
std::unique_ptr<JdbcEndpoint> jdbc_endpoint(const SourceConfig& config);

/// See `Connection::stop_statements`.
size_t stop_statements(const Client& client, const std::string& label);

}  // namespace tufa::mysql
