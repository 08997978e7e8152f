#include "core/geometry/geos.h"

#include "core/error.h"
#include "core/polling.h"

namespace tufa::geometry {
namespace {

class Context {
 public:
  Context() : handle_(GEOS_init_r()) {
    // The C API catches what the callback throws, and `throw_geos_error` throws it again.
    static GEOSInterruptCallback* const earlier = GEOS_interruptRegisterCallback([] {
      if (earlier != nullptr) earlier();
      poll_cancellation();
    });
    GEOSContext_setErrorMessageHandler_r(
        handle_, [](const char* message, void* last) { *static_cast<std::string*>(last) = message; }, &last_error_);
  }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() { GEOS_finish_r(handle_); }

  GEOSContextHandle_t handle() const { return handle_; }
  std::string_view last_error() const { return last_error_; }

 private:
  GEOSContextHandle_t handle_;
  std::string last_error_;
};

Context& context() {
  thread_local Context own;
  return own;
}

// GEOS crashes, or never ends, where products of coordinates overflow or vanish.
void check_in_range(const Position& at) {
  for (const double size : {std::abs(at.x), std::abs(at.y)}) {
    if (size != 0 && !(size >= 1e-100 && size <= largest_coordinate))
      throw SqlError(sqlstate::invalid_parameter_value, "invalid geometry: coordinate {} is out of range", size);
  }
}

// They add no point, and GEOS 3.11 crashes on some.
void drop_empty_parts(Shape& shape) {
  std::erase_if(shape.parts, [](const Shape& part) { return part.is_empty(); });
  for (Shape& part : shape.parts) drop_empty_parts(part);
}

}  // namespace

GEOSContextHandle_t geos() { return context().handle(); }

void throw_geos_error() {
  poll_cancellation();
  if (context().last_error() == std::bad_alloc().what()) throw std::bad_alloc();
  throw SqlError(sqlstate::invalid_parameter_value, "GEOS cannot work on the geometry: {}",
                 trim_space(context().last_error()))
      .with_hint("ST_IsValidReason tells what is wrong with one, and ST_MakeValid repairs it.");
}

GeosGeometry checked(GEOSGeometry* made) {
  if (made == nullptr) throw_geos_error();
  return GeosGeometry(made);
}

std::string checked(char* text) { return static_cast<char*>(own<void>(text, GEOSFree_r).get()); }

bool checked(char truth) {
  if (truth != 0 && truth != 1) throw_geos_error();
  return truth == 1;
}

GeosGeometry to_geos(Geometry value) {
  const std::optional<Position> point = as_plain_point(value);
  if (point) check_in_range(*point);
  return point ? checked(GEOSGeom_createPointFromXY_r(geos(), point->x, point->y)) : to_geos(unpack(value));
}

GeosGeometry to_geos(Figure figure) {
  check_is_straight(figure.shape);
  check_well_formed(figure.shape);
  Shape::for_each_position(figure.shape, check_in_range);
  figure.space.has_m = false;
  drop_empty_parts(figure.shape);
  const std::string bytes = write_wkb(figure, Standard::extended);
  const auto reader = own(GEOSWKBReader_create_r(geos()), GEOSWKBReader_destroy_r);
  return checked(
      GEOSWKBReader_read_r(geos(), reader.get(), reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()));
}

namespace {

Shape shape_of(const GEOSGeometry* geometry, bool& has_z) {
  constexpr std::array by_number{Kind::point,      Kind::line,      Kind::line,         Kind::polygon,
                                 Kind::multipoint, Kind::multiline, Kind::multipolygon, Kind::collection};
  Shape shape{by_number.at(GEOSGeomTypeId_r(geos(), geometry))};
  if (shape.has_members()) {
    for (int i = 0; i < GEOSGetNumGeometries_r(geos(), geometry); ++i)
      shape.parts.push_back(shape_of(GEOSGetGeometryN_r(geos(), geometry, i), has_z));
  } else if (checked(GEOSisEmpty_r(geos(), geometry))) {
    return shape;
  } else if (shape.has_rings()) {
    shape.parts.push_back(shape_of(GEOSGetExteriorRing_r(geos(), geometry), has_z));
    for (int i = 0; i < GEOSGetNumInteriorRings_r(geos(), geometry); ++i)
      shape.parts.push_back(shape_of(GEOSGetInteriorRingN_r(geos(), geometry, i), has_z));
  } else {
    const GEOSCoordSequence* sequence = GEOSGeom_getCoordSeq_r(geos(), geometry);
    unsigned count = 0;
    if (sequence == nullptr || GEOSCoordSeq_getSize_r(geos(), sequence, &count) == 0) throw_geos_error();
    shape.positions.resize(count);
    for (unsigned i = 0; Position & at : shape.positions) {
      GEOSCoordSeq_getXYZ_r(geos(), sequence, i++, &at.x, &at.y, &at.z);
      has_z |= !std::isnan(at.z);
    }
  }
  return shape;
}

}  // namespace

Figure from_geos(const GEOSGeometry& geometry, Space space) {
  bool has_z = false;
  Shape shape = shape_of(&geometry, has_z);
  return {std::move(shape), {space.srid, space.has_z && has_z}};
}

}  // namespace tufa::geometry
