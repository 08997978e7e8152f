#pragma once

#include "optimizer/algebra/builder.h"

namespace tufa {

/// Whether it scans a table that can be read as a stream.
bool scans_a_stream(Rel rel);

/// The query over such tables, as one that reads them for ever. It comes before any rule. Throws SQLSTATE 0A000, with
/// the reason, if the query could never give a row or would have to keep ever more.
Query as_stream(Builder& b, Query query);

}  // namespace tufa
