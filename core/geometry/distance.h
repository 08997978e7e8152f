#pragma once

#include "core/geometry/shape.h"

namespace tufa::geometry {

/// The least distance between the points and edges of two shapes that are straight, are not empty and do not meet. It
/// rounds as PostGIS does, and heeds `poll_cancellation`; GEOS's own does neither.
double distance_apart(const Shape& a, const Shape& b);

/// In metres, between two longitudes and latitudes, on a sphere of the Earth's mean radius.
double distance_on_earth(const Position& a, const Position& b);

}  // namespace tufa::geometry
