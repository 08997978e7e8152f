#pragma once

#include "conventions/remote/sql_convention.h"

namespace tufa {

/// A logical operator over several sources as one that is all in `source`, with the other inputs shipped there.
/// Nothing if one of those is expected to be large.
std::optional<Rel> gather_in_source(Match& match, const SqlConvention& source, Rel top);

}  // namespace tufa
