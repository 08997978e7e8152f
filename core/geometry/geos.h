#pragma once

#define GEOS_USE_ONLY_R_API
#include <geos_c.h>

#include <memory>

#include "core/geometry/wkb.h"

// GEOS's C API, with its errors as exceptions. Its long calls heed `poll_cancellation`.

namespace tufa::geometry {

inline constexpr double largest_coordinate = 1e38;

/// This thread's.
GEOSContextHandle_t geos();
/// For a call that has just failed.
[[noreturn]] void throw_geos_error();

/// Takes what a call gave, which is null if it failed.
template <class Object>
auto own(Object* made, void (*destroy)(GEOSContextHandle_t, Object*)) {
  if (made == nullptr) throw_geos_error();
  return std::shared_ptr<Object>(made, [destroy](Object* object) { destroy(geos(), object); });
}

struct GeosDeleter {
  void operator()(GEOSGeometry* geometry) const { GEOSGeom_destroy_r(geos(), geometry); }
};
using GeosGeometry = std::unique_ptr<GEOSGeometry, GeosDeleter>;

// These take what a call gave, and throw if that says that it failed.
GeosGeometry checked(GEOSGeometry* made);
std::string checked(char* text);
bool checked(char truth);

/// Throws for what GEOS cannot work on: curves, rings that are open, and coordinates of extreme sizes.
GeosGeometry to_geos(Geometry value);
GeosGeometry to_geos(Figure figure);
/// With no measures, and with heights only if the space has them.
Figure from_geos(const GEOSGeometry& geometry, Space space);

}  // namespace tufa::geometry
