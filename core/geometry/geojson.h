#pragma once

#include <string>

#include "core/geometry/shape.h"

namespace tufa::geometry {

inline constexpr int32_t longitude_and_latitude = 4326;
inline constexpr int usual_geojson_decimals = 9;

/// The bits of ST_AsGeoJSON's options.
enum GeoJsonOption : uint8_t { with_box = 1, short_crs = 2, long_crs = 4, short_crs_unless_usual = 8 };

/// A geometry object, not a feature. `srid` is for one that names none.
Figure read_geojson(std::string_view text, int32_t srid);
std::string write_geojson(const Figure& figure, int decimals, int options);
/// As a cast to json gives it.
std::string as_json(const Figure& figure);

}  // namespace tufa::geometry
