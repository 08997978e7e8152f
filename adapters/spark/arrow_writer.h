#pragma once

#include "conventions/cluster/delivery.h"

namespace tufa::spark {

/// One whole Arrow stream, with the columns of a delivery in their carried forms. Throws SQLSTATE 22003 or 22008 for
/// a value that has none.
std::string write_arrow(std::span<const Carried> columns, std::span<const Batch> batches);

}  // namespace tufa::spark
