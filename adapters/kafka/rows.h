#pragma once

#include "adapters/kafka/spans.h"

namespace tufa::kafka {

/// The topic as a table: its messages before `ends`. The stream adds its traffic to `wire`.
StreamPtr read_rows(Client& client, const DeclaredTable& table, const ReadRequest& request, Offsets ends, Wire& wire);

}  // namespace tufa::kafka
