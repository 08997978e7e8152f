#include "core/geometry/shape.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/error.h"

namespace tufa::geometry {
namespace {

using enum Kind;

void add(std::optional<Box>& box, double x, double y) {
  if (std::isnan(x) || std::isnan(y)) return;
  box ? box->add({x, y, x, y}) : void(box = {x, y, x, y});
}

/// Adds the outermost points of the circle through three positions, where they are on the arc.
void add_bulges(std::optional<Box>& box, const Position& start, const Position& middle, const Position& end) {
  const Position a{middle.x - start.x, middle.y - start.y};
  const Position b{end.x - start.x, end.y - start.y};
  const double turn = 2 * (a.x * b.y - b.x * a.y);
  const bool is_circle = start.is_at(end);
  if (!is_circle && turn == 0) return;
  const double a_squared = a.x * a.x + a.y * a.y;
  const double b_squared = b.x * b.x + b.y * b.y;
  const Position centre =
      is_circle ? Position{a.x / 2, a.y / 2}
                : Position{(a_squared * b.y - b_squared * a.y) / turn, (b_squared * a.x - a_squared * b.x) / turn};
  const double radius = std::hypot(centre.x, centre.y);
  for (const Position& step : {Position{radius, 0}, {-radius, 0}, {0, radius}, {0, -radius}}) {
    const Position outermost{centre.x + step.x, centre.y + step.y};
    if (is_circle || (outermost.x * b.y - b.x * outermost.y) * turn > 0)
      add(box, start.x + outermost.x, start.y + outermost.y);
  }
}

void add_shape(std::optional<Box>& box, const Shape& shape) {
  for (const Position& position : shape.positions) add(box, position.x, position.y);
  for (size_t i = 2; shape.kind == arcs && i < shape.positions.size(); i += 2)
    add_bulges(box, shape.positions[i - 2], shape.positions[i - 1], shape.positions[i]);
  for (const Shape& part : shape.parts) {
    add_shape(box, part);
    if (shape.has_rings()) break;  // Holes are inside.
  }
}

double float_at_most(double value) {
  constexpr double largest = std::numeric_limits<float>::max();
  value = std::clamp(value, -largest, largest);
  const auto nearest = static_cast<float>(value);
  return nearest <= value ? nearest : std::nextafter(nearest, -std::numeric_limits<float>::infinity());
}

[[noreturn]] void throw_malformed(std::string_view problem) {
  throw SqlError(sqlstate::invalid_parameter_value, "invalid geometry: {}", problem);
}

}  // namespace

const std::vector<KindInfo>& kinds() {
  static const std::vector<KindInfo> all{{point, "Point"},
                                         {line, "LineString"},
                                         {polygon, "Polygon", line},
                                         {multipoint, "MultiPoint", point},
                                         {multiline, "MultiLineString", line},
                                         {multipolygon, "MultiPolygon", polygon},
                                         {collection, "GeometryCollection"},
                                         {arcs, "CircularString"},
                                         {compound_curve, "CompoundCurve", line},
                                         {curve_polygon, "CurvePolygon", line},
                                         {multicurve, "MultiCurve", line},
                                         {multisurface, "MultiSurface", polygon},
                                         {polyhedral_surface, "PolyhedralSurface", polygon},
                                         {tin, "Tin", triangle},
                                         {triangle, "Triangle", line}};
  return all;
}

const KindInfo& info(Kind kind) { return *std::ranges::find(kinds(), kind, &KindInfo::kind); }

bool Shape::is_empty() const { return positions.empty() && std::ranges::all_of(parts, &Shape::is_empty); }

bool Shape::may_hold(Kind member) const {
  switch (kind) {
    case collection: return true;
    case compound_curve: return member == line || member == arcs;
    case curve_polygon:
    case multicurve: return member == line || member == arcs || member == compound_curve;
    case multisurface: return member == polygon || member == curve_polygon;
    default: return member == info(kind).member;
  }
}

int32_t valid_srid(int32_t srid) {
  constexpr int32_t first_reserved = 999'000;
  constexpr int32_t last = 999'999;
  return srid > last ? first_reserved + srid % (last - first_reserved) : std::max(srid, 0);
}

void check_well_formed(const Shape& shape) {
  const size_t count = shape.positions.size();
  if (shape.kind == line && count == 1) throw_malformed("a line needs two points");
  if (shape.kind == arcs && count > 0 && (count < 3 || count % 2 == 0))
    throw_malformed("arcs need an odd number of points, and at least three");
  for (const Shape& part : shape.parts) {
    if (shape.has_rings() && part.positions.size() < 4) throw_malformed("a ring needs four points");
    if (shape.has_rings() && !part.positions.front().is_at(part.positions.back()))
      throw_malformed("a ring is not closed");
    check_well_formed(part);
  }
}

void check_is_straight(const Shape& shape) {
  if (shape.kind > collection) throw not_supported(fmt::format("this function of a {}", info(shape.kind).name));
  for (const Shape& part : shape.parts) check_is_straight(part);
}

void check_same_srid(int32_t a, int32_t b) {
  if (a == b) return;
  throw SqlError(sqlstate::invalid_parameter_value, "operation on geometries of SRID {} and SRID {}", a, b)
      .with_hint("Say which SRID a constant has, as in ST_SetSRID(ST_Point(10, 50), 4326).");
}

void Box::add(const Box& other) {
  *this = {std::min(min_x, other.min_x), std::min(min_y, other.min_y), std::max(max_x, other.max_x),
           std::max(max_y, other.max_y)};
}

Box Box::rounded_out() const {
  return {float_at_most(min_x), float_at_most(min_y), -float_at_most(-max_x), -float_at_most(-max_y)};
}

Shape Box::as_polygon() const {
  return {polygon, {}, {{line, {{min_x, min_y}, {min_x, max_y}, {max_x, max_y}, {max_x, min_y}, {min_x, min_y}}}}};
}

std::optional<Box> box_of(const Shape& shape) {
  std::optional<Box> box;
  add_shape(box, shape);
  return box;
}

}  // namespace tufa::geometry
