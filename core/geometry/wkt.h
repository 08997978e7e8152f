#pragma once

#include "core/geometry/wkb.h"

// Well-known text, as PostGIS reads and writes it.

namespace tufa::geometry {

inline constexpr int usual_wkt_decimals = 15;

/// Takes either standard. Throws SQLSTATE 22P02, or as `check_well_formed` does.
Figure read_wkt(std::string_view text);
std::string write_wkt(const Figure& figure, Standard standard, int decimals = usual_wkt_decimals);
/// The fewest digits that tell it from other numbers, rounded to at most that many decimals.
void append_coordinate(std::string& out, double value, int decimals);

/// The type's own input: WKB in hex, WKT or GeoJSON.
Owned<Geometry> parse_geometry(std::string_view text);

}  // namespace tufa::geometry
