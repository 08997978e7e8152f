#pragma once

#include "adapters/mysql/client.h"
#include "conventions/source_convention.h"

namespace tufa::mysql {

/// Runs the statement, and streams its result.
StreamPtr read_rows(const Client& client, const ReadRequest& request);

}  // namespace tufa::mysql
