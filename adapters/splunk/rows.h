#pragma once

#include "adapters/splunk/client.h"
#include "adapters/splunk/settings.h"

namespace tufa::splunk {

/// The request's `native` has the name in Splunk's rows of each of its columns.
StreamPtr read_rows(Client& client, const Settings& settings, const ReadRequest& request);

}  // namespace tufa::splunk
