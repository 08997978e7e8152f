#pragma once

#include "adapters/mysql/dialect.h"

// A server stores a geometry as its SRID and its WKB. In a geographic system that has the longitude first, as PostGIS
// does, though MySQL 8's own functions put the latitude first.

namespace tufa::mysql {

Owned<Geometry> from_stored_form(std::string_view bytes);
std::string stored_form(Geometry value);

/// A condition that holds wherever the column's box in the plane meets that of `shape`, and that an index can answer.
std::string may_meet_box(Flavor flavor, const Operand& column, Geometry shape);

}  // namespace tufa::mysql
