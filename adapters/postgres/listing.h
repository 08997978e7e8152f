#pragma once

#include "adapters/listing.h"
#include "adapters/postgres/client.h"

namespace tufa::postgres {

Listing list_schema(const Client& client, const std::string& schema);

}  // namespace tufa::postgres
