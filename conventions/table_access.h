#pragma once

#include "conventions/costs.h"
#include "optimizer/algebra/operators.h"

// How much of a table a source has to read depends on the filters above the scan, and on the join above those. So a
// scan and its filters cost next to nothing, and the first other operator pays for the reading.

namespace tufa {

/// The scan, if that is all there is under some filters and projections. Otherwise null.
const Scan* table_under(Rel rel);
/// One that starts with the column, or null.
const Index* index_on(const Scan& scan, const TableColumn* column);

/// What an operator pays for an input. It is nothing unless that has a `table_under` it.
Cost cost_of_reading(Rel input, const SourceSpeeds& speeds, Metadata& metadata);
/// With the reading of both inputs. A source that joins `only_by_index` is taken to know nothing of a filter that no
/// index serves.
Cost cost_of_joining(const Join& join, const SourceSpeeds& speeds, bool only_by_index, Metadata& metadata);

}  // namespace tufa
