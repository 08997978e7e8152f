#pragma once

#include "adapters/postgres/client.h"
#include "conventions/source_convention.h"

namespace tufa::postgres {

/// Runs the statement, and streams its result in binary form.
StreamPtr read_rows(const Client& client, const ReadRequest& request);

}  // namespace tufa::postgres
