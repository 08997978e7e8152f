#pragma once

#include <string_view>

#include "core/batch.h"
#include "optimizer/algebra/columns.h"

namespace tufa::spark {

/// The rows of one whole Arrow stream, as values of its first `columns`' types. Throws SQLSTATE HV021 if one is of
/// another type, and HV000 if the stream is malformed.
std::vector<Batch> read_arrow(std::string_view stream, std::span<const ColumnInfo> columns);

}  // namespace tufa::spark
