#pragma once

#include "adapters/listing.h"
#include "adapters/mysql/client.h"

namespace tufa::mysql {

Listing list_schema(const Client& client);

}  // namespace tufa::mysql
