#pragma once

#include "adapters/spark/client.h"

namespace tufa::spark {

/// Makes a temporary view of each of the request's deliveries, and runs its statement.
StreamPtr read_rows(Client& client, const Settings& settings, const ReadRequest& request);

}  // namespace tufa::spark
