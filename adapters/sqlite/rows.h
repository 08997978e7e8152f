#pragma once

#include "adapters/sqlite/database.h"
#include "conventions/source_convention.h"

namespace tufa::sqlite {

/// Runs the statement, and streams its result. A value that does not fit its column's type is an error.
StreamPtr read_rows(const Database& database, const ReadRequest& request);

}  // namespace tufa::sqlite
