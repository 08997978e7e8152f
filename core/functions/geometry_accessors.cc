#include "core/error.h"
#include "core/functions/strict.h"
#include "core/geometry/wkb.h"
#include "core/lists.h"

// The parts, the properties and the measures of one geometry.

namespace tufa {
namespace {

using namespace geometry;

Figure straight(Geometry value) {
  Figure figure = unpack(value);
  check_is_straight(figure.shape);
  return figure;
}

template <double Position::*coordinate>
constexpr auto coordinate_of = [](Geometry value) -> std::optional<double> {
  constexpr bool is_flat = coordinate == &Position::x || coordinate == &Position::y;
  if (const std::optional<Position> point = is_flat ? as_plain_point(value) : std::nullopt) return *point.*coordinate;
  const auto [shape, space] = unpack(value);
  if (shape.kind != Kind::point)
    throw SqlError(sqlstate::invalid_parameter_value, "only a point has coordinates, not a {}", info(shape.kind).name);
  const bool has_it = is_flat || (coordinate == &Position::z ? space.has_z : space.has_m);
  return has_it && !shape.is_empty() ? std::optional(shape.positions[0].*coordinate) : std::nullopt;
};

template <double Box::*side>
constexpr auto side_of = [](Geometry value) {
  const std::optional<Box> box = box_of(value);
  return box ? std::optional(*box.*side) : std::nullopt;
};

int32_t dimension_of(const Shape& shape) {
  int32_t most = shape.has_rings() ? 2 : shape.kind == Kind::line ? 1 : 0;
  if (const std::optional<Kind> member = shape.has_members() ? info(shape.kind).member : std::nullopt)
    return dimension_of({*member});
  for (const Shape& part : shape.parts) most = std::max(most, dimension_of(part));
  return most;
}

bool is_closed(const Shape& shape, const Space& space) {
  if (shape.is_empty()) return false;
  if (shape.kind != Kind::line)
    return std::ranges::all_of(shape.parts, [&](const Shape& part) { return is_closed(part, space); });
  const auto& [first, last] = std::tie(shape.positions.front(), shape.positions.back());
  return first.is_at(last) && (!space.has_z || first.z == last.z);
}

/// From 1, or backwards from -1.
MaybeGeometry point_of_line(const Figure& figure, int64_t number) {
  const std::vector<Position>& all = figure.shape.positions;
  if (number < 0) number += std::ssize(all) + 1;
  if (figure.shape.kind != Kind::line || number < 1 || number > std::ssize(all)) return std::nullopt;
  return pack({{Kind::point, {all[number - 1]}}, figure.space});
}

MaybeGeometry start_of(Geometry value) {
  Figure figure = straight(value);
  const Shape* first = &figure.shape;
  while (!first->parts.empty()) first = first->parts.data();
  return first->is_empty() ? std::nullopt : MaybeGeometry(pack({{Kind::point, {first->positions[0]}}, figure.space}));
}

MaybeGeometry part_of(const Figure& figure, int64_t index) {
  if (index < 0 || index >= std::ssize(figure.shape.parts)) return std::nullopt;
  return pack({figure.shape.parts[index], figure.space});
}

Owned<Geometry> envelope(Geometry value) {
  const std::optional<Box> box = box_of(value);
  if (!box) return Owned<Geometry>(std::string(value));
  const Position low{box->min_x, box->min_y};
  const Position high{box->max_x, box->max_y};
  if (low.is_at(high)) return pack_point(low.x, low.y, srid_of(value));
  return pack(
      {low.x == high.x || low.y == high.y ? Shape{Kind::line, {low, high}} : box->as_polygon(), {srid_of(value)}});
}

void add_members(std::vector<Record>& all, const Figure& figure, const std::vector<Datum>& path) {
  if (!figure.shape.has_members()) {
    all.push_back({{{"path", Datum::of(ArrayValue::of(TypeId::int4, path).pack(), array_of(TypeId::int4))},
                    {"geom", Datum::of(pack(figure))}}});
    return;
  }
  for (int32_t number = 0; const Shape& part : figure.shape.parts)
    add_members(all, {part, figure.space}, concatenated(path, {Datum::of(++number)}));
}

Set<Record> dump(Geometry value) {
  std::vector<Record> all;
  if (const Figure figure = straight(value); !figure.shape.is_empty()) add_members(all, figure, {});
  return Set<Record>(std::move(all));
}

// The measures add up in PostGIS's order, and so round as it does.

double length_of_line(const Shape& line) {
  double sum = 0;
  for (size_t i = 1; i < line.positions.size(); ++i) sum += line.positions[i].distance_to(line.positions[i - 1]);
  return sum;
}

double area_of_ring(const Shape& ring) {
  const std::vector<Position>& at = ring.positions;
  double sum = 0;
  for (size_t i = 2; i < at.size(); ++i) sum += (at[i - 1].x - at[0].x) * (at[i - 2].y - at[i].y);
  return std::abs(sum / 2);
}

double perimeter_of_polygon(const Shape& polygon) {
  double sum = 0;
  for (const Shape& ring : polygon.parts) sum += length_of_line(ring);
  return sum;
}

double area_of_polygon(const Shape& polygon) {
  double sum = 0;
  for (const Shape& ring : polygon.parts) sum += (&ring == polygon.parts.data() ? 1 : -1) * area_of_ring(ring);
  return sum;
}

double total(const Shape& shape, Kind measured, double (*measure)(const Shape&)) {
  if (!shape.has_members()) return shape.kind == measured ? measure(shape) : 0;
  double sum = 0;
  for (const Shape& part : shape.parts) sum += total(part, measured, measure);
  return sum;
}

void add_properties(Functions& functions) {
  functions.total("st_srid", [](Geometry value) { return srid_of(value); });
  functions.total("st_geometrytype",
                  [](Geometry value) { return "ST_" + std::string(info(unpack(value).shape.kind).name); });
  functions.total("geometrytype", [](Geometry value) {
    const auto [shape, space] = unpack(value);
    return to_upper(info(shape.kind).name) + (space.has_m && !space.has_z ? "M" : "");
  });
  functions.strict("st_dimension", [](Geometry value) { return dimension_of(straight(value).shape); });
  functions.total("st_ndims", [](Geometry value) {
    const Space space = unpack(value).space;
    return static_cast<int16_t>(2 + (space.has_z ? 1 : 0) + (space.has_m ? 1 : 0));
  });
  functions.alias("st_coorddim", "st_ndims");
  functions.total("st_isempty", [](Geometry value) { return unpack(value).shape.is_empty(); });
  functions.total("st_iscollection", [](Geometry value) { return unpack(value).shape.has_members(); });
  functions.strict("st_isclosed", [](Geometry value) {
    const Figure figure = straight(value);
    return is_closed(figure.shape, figure.space);
  });
  functions.total("st_npoints", [](Geometry value) {
    const Figure figure = unpack(value);
    int32_t count = 0;
    Shape::for_each_position(figure.shape, [&](const Position&) { ++count; });
    return count;
  });
  functions.strict("st_x", coordinate_of<&Position::x>);
  functions.strict("st_y", coordinate_of<&Position::y>);
  functions.strict("st_z", coordinate_of<&Position::z>);
  functions.strict("st_m", coordinate_of<&Position::m>);
  functions.total("st_xmin", side_of<&Box::min_x>);
  functions.total("st_ymin", side_of<&Box::min_y>);
  functions.total("st_xmax", side_of<&Box::max_x>);
  functions.total("st_ymax", side_of<&Box::max_y>);
  functions.total("st_envelope", [](Geometry value) { return envelope(value); });
}

void add_parts(Functions& functions) {
  functions.strict("st_dump", [](Geometry value) { return dump(value); }).fields = {{"path", array_of(TypeId::int4)},
                                                                                    {"geom", TypeId::geometry}};
  functions.strict("st_numpoints", [](Geometry value) {
    const Shape shape = straight(value).shape;
    return shape.kind == Kind::line ? std::optional<int32_t>(shape.positions.size()) : std::nullopt;
  });
  functions.strict("st_pointn", [](Geometry value, int32_t number) { return point_of_line(straight(value), number); });
  functions.strict("st_startpoint", [](Geometry value) { return start_of(value); });
  functions.strict("st_endpoint", [](Geometry value) { return point_of_line(straight(value), -1); });
  functions.strict("st_numgeometries", [](Geometry value) {
    const Shape shape = straight(value).shape;
    return static_cast<int32_t>(shape.is_empty() ? 0 : shape.has_members() ? shape.parts.size() : 1);
  });
  functions.strict("st_geometryn", [](Geometry value, int32_t number) {
    const Figure figure = straight(value);
    if (figure.shape.is_empty()) return MaybeGeometry();
    if (figure.shape.has_members()) return part_of(figure, int64_t{number} - 1);
    return number == 1 ? MaybeGeometry(pack(figure)) : std::nullopt;
  });
  functions.strict("st_exteriorring", [](Geometry value) {
    const Figure figure = straight(value);
    return figure.shape.has_rings() ? MaybeGeometry(part_of(figure, 0).value_or(pack({{Kind::line}, figure.space})))
                                    : std::nullopt;
  });
  functions.strict("st_numinteriorrings", [](Geometry value) {
    const Shape shape = straight(value).shape;
    return shape.has_rings() ? std::optional<int32_t>(std::max<size_t>(shape.parts.size(), 1) - 1) : std::nullopt;
  });
  functions.strict("st_interiorringn", [](Geometry value, int32_t number) {
    const Figure figure = straight(value);
    return figure.shape.has_rings() && number > 0 ? part_of(figure, number) : std::nullopt;
  });
}

}  // namespace

void add_geometry_accessors(Functions& functions) {
  add_properties(functions);
  add_parts(functions);
  functions.strict("st_area",
                   [](Geometry value) { return total(straight(value).shape, Kind::polygon, area_of_polygon); });
  functions.strict("st_length",
                   [](Geometry value) { return total(straight(value).shape, Kind::line, length_of_line); });
  functions.strict("st_perimeter",
                   [](Geometry value) { return total(straight(value).shape, Kind::polygon, perimeter_of_polygon); });
}

}  // namespace tufa
