#pragma once

#include "optimizer/algebra/expr.h"

namespace tufa::opensearch {

/// A query that matches just the documents for which all the conditions are true, given that each field that they
/// name has at most one value. Nothing if there is none, or a server might find it too large.
std::optional<std::string> write_query(std::span<const Expr> conditions, const Columns& columns);
/// The same, but it may match more.
std::optional<std::string> write_loose_query(std::span<const Expr> conditions, const Columns& columns);

}  // namespace tufa::opensearch
