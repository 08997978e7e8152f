#pragma once

#include "adapters/opensearch/client.h"

namespace tufa::opensearch {

// The request's `native` is a Search, with no grouping for the first and with one for the second.
StreamPtr read_documents(Client& client, const ReadRequest& request);
StreamPtr read_groups(Client& client, const ReadRequest& request);

}  // namespace tufa::opensearch
