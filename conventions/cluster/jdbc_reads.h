#pragma once

#include "conventions/cluster/delivery.h"
#include "conventions/remote/sql_writer.h"

// The statements with which a cluster reads an SQL source.

namespace tufa {

/// Up to `most` ranges of one table's key, such that the rows of `rel` for each, put together, are its rows. None if
/// there is no such key, or nothing is known of its values.
std::vector<KeyRange> key_ranges(Rel rel, const Columns& columns, size_t most);

/// Fills in what follows from the delivery's import and columns.
void plan_jdbc_read(Delivery& delivery, const Columns& columns);

}  // namespace tufa
