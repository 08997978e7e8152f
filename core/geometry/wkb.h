#pragma once

#include <string>

#include "core/geometry/shape.h"
#include "core/native.h"

// Well-known binary. A value of type geometry is stored in PostGIS's extended form of it, little-endian, so equal
// geometries have equal bytes.

namespace tufa::geometry {

enum class Standard : uint8_t { iso, extended };  // Only the second has an SRID.

using MaybeGeometry = std::optional<Owned<Geometry>>;

/// Takes either standard, in either byte order. Throws SQLSTATE 22P03.
Figure read_wkb(std::string_view bytes);
std::string write_wkb(const Figure& figure, Standard standard, bool is_big_endian = false);

inline Figure unpack(Geometry value) { return read_wkb(value); }
inline Owned<Geometry> pack(const Figure& figure) { return Owned<Geometry>(write_wkb(figure, Standard::extended)); }
/// Any well-known binary, in the stored form.
Owned<Geometry> repack(std::string_view bytes);

// These are quick for a point, and unpack nothing that they need not.

Kind kind_in(Geometry value);
int32_t srid_of(Geometry value);
Owned<Geometry> with_srid(Geometry value, int32_t srid);
Owned<Geometry> pack_point(double x, double y, int32_t srid);
/// Nothing unless it is a point with just these two coordinates, both finite.
std::optional<Position> as_plain_point(Geometry value);
std::optional<Box> box_of(Geometry value);

}  // namespace tufa::geometry
