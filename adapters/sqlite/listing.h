#pragma once

#include "adapters/listing.h"
#include "adapters/sqlite/database.h"

namespace tufa::sqlite {

Listing list_schema(const Database& database);

}  // namespace tufa::sqlite
