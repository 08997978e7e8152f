#pragma once

#include "adapters/cassandra/client.h"

namespace tufa::cassandra {

StreamPtr read_rows(Client& client, Consistency consistency, const ReadRequest& request);

}  // namespace tufa::cassandra
