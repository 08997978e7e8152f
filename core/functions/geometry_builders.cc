#include "core/error.h"
#include "core/functions/geometry_lists.h"

// Geometries from numbers, and from the coordinates of others.

namespace tufa {
namespace {

using namespace geometry;

std::optional<Kind> multi_of(Kind kind) {
  constexpr int distance = static_cast<int>(Kind::multipoint) - static_cast<int>(Kind::point);
  return kind <= Kind::polygon ? std::optional(Kind(static_cast<int>(kind) + distance)) : std::nullopt;
}

MaybeGeometry collect(std::vector<Figure> figures) {
  Figure all{{multi_of(figures[0].shape.kind).value_or(Kind::collection)}, figures[0].space};
  for (Figure& figure : figures) {
    check_is_straight(figure.shape);
    if (figure.space.has_z != all.space.has_z || figure.space.has_m != all.space.has_m)
      throw SqlError(sqlstate::invalid_parameter_value, "cannot collect geometries that differ in their dimensions");
    if (!all.shape.may_hold(figure.shape.kind)) all.shape.kind = Kind::collection;
    all.shape.parts.push_back(std::move(figure.shape));
  }
  return pack(all);
}

/// Through points, multipoints and lines. Others are passed over.
MaybeGeometry make_line(std::vector<Figure> figures) {  // NOLINT(performance-unnecessary-value-param): a Combine.
  std::optional<Figure> line;
  for (const auto& [shape, space] : figures) {
    if (shape.kind != Kind::point && shape.kind != Kind::multipoint && shape.kind != Kind::line) continue;
    if (!line) line = {{Kind::line}, space};
    const bool is_alike = space.has_z == line->space.has_z && space.has_m == line->space.has_m;
    if (shape.kind == Kind::line && !is_alike) throw not_supported("joining a line to points of other dimensions");
    line->space.has_z |= space.has_z;
    line->space.has_m |= space.has_m;
    std::vector<Position>& all = line->shape.positions;
    bool repeats =
        shape.kind == Kind::line && !all.empty() && !shape.is_empty() && shape.positions[0].is_at(all.back());
    Shape::for_each_position(shape, [&](const Position& at) {
      if (!std::exchange(repeats, false)) all.push_back(at);
    });
  }
  return line ? MaybeGeometry(pack(*line)) : std::nullopt;
}

MaybeGeometry make_polygon(std::vector<Figure> rings) {
  Figure polygon{{Kind::polygon}, rings[0].space};
  for (Figure& ring : rings) {
    if (ring.shape.kind != Kind::line) throw SqlError(sqlstate::invalid_parameter_value, "a ring must be a line");
    polygon.shape.parts.push_back(std::move(ring.shape));
  }
  check_well_formed(polygon.shape);
  return pack(polygon);
}

template <class Move>
Owned<Geometry> moved(Geometry value, Move move) {
  Figure figure = unpack(value);
  Shape::for_each_position(figure.shape, move);
  return pack(figure);
}

void reverse(Shape& shape) {
  std::ranges::reverse(shape.positions);
  for (Shape& part : shape.parts) reverse(part);
}

Owned<Geometry> padded(Geometry value, const Box& box, double by) {
  return pack({Box{box.min_x - by, box.min_y - by, box.max_x + by, box.max_y + by}.as_polygon(), {srid_of(value)}});
}

// A little more, since distances are rounded. In SQL's order every distance is less than NaN.
Owned<Geometry> reach(Geometry value, double distance) {
  const std::optional<Box> box = box_of(value);
  if (!box) return Owned<Geometry>(std::string(value));
  const double size = std::max({-box->min_x, -box->min_y, box->max_x, box->max_y});
  const double margin = std::max(distance, 0.0) + 1e-12 * (size + std::abs(distance));
  constexpr double far = std::numeric_limits<float>::max();
  return margin < far ? padded(value, *box, margin) : padded(value, {}, far);
}

void add_from_numbers(Functions& functions) {
  functions.total("st_point", [](double x, double y) { return pack_point(x, y, 0); });
  functions.alias("st_makepoint", "st_point");
  functions.total("st_point", [](double x, double y, int32_t srid) { return pack_point(x, y, srid); });
  functions.total("st_makepoint", [](double x, double y, double z) {
    return pack({{Kind::point, {{x, y, z}}}, {0, true}});
  });
  functions.total("st_makepoint", [](double x, double y, double z, double m) {
    return pack({{Kind::point, {{x, y, z, m}}}, {0, true, true}});
  });
  functions
      .total("st_makeenvelope",
             [](double min_x, double min_y, double max_x, double max_y, int32_t srid) {
               return pack({Box{min_x, min_y, max_x, max_y}.as_polygon(), {valid_srid(srid)}});
             })
      .with_defaults({{"srid", "0"}});
}

void add_from_several(Functions& functions) {
  add_list_function<collect>(functions, "st_collect");
  functions.strict("st_collect", [](std::optional<Geometry> a, std::optional<Geometry> b) {
    if (a && b) return combined(collect, {unpack(*a), unpack(*b)});
    return a || b ? MaybeGeometry(std::string(a ? *a : *b)) : std::nullopt;
  });
  add_list_function<make_line>(functions, "st_makeline");
  functions.strict("st_makeline", [](Geometry a, Geometry b) {
    std::vector both{unpack(a), unpack(b)};
    if (std::ranges::any_of(both, [](const Figure& each) { return each.shape.kind > Kind::line; }))
      throw SqlError(sqlstate::invalid_parameter_value, "a line is made of points or lines");
    return combined(make_line, std::move(both));
  });
  functions.strict("st_makepolygon", [](Geometry shell) { return make_polygon({unpack(shell)}); });
  functions.strict("st_makepolygon", [](Geometry shell, const ArrayOf<TypeId::geometry>& holes) {
    return combined(make_polygon, concatenated(std::vector{unpack(shell)}, figures_in(holes)));
  });
}

void add_from_one(Functions& functions) {
  functions.total("st_setsrid", [](Geometry value, int32_t srid) { return with_srid(value, srid); });
  functions.strict("st_multi", [](Geometry value) {
    Figure figure = unpack(value);
    check_is_straight(figure.shape);
    const std::optional<Kind> multi = multi_of(figure.shape.kind);
    if (multi) figure.shape = {*multi, {}, figure.shape.is_empty() ? std::vector<Shape>() : std::vector{figure.shape}};
    return pack(figure);
  });
  functions.total("st_force2d", [](Geometry value) { return pack({unpack(value).shape, {srid_of(value)}}); });
  functions.total("st_flipcoordinates",
                  [](Geometry value) { return moved(value, [](Position& at) { std::swap(at.x, at.y); }); });
  functions.total("st_translate", [](Geometry value, double dx, double dy) {
    return moved(value, [&](Position& at) { at.x += dx, at.y += dy; });
  });
  functions.strict("st_reverse", [](Geometry value) {
    Figure figure = unpack(value);
    check_is_straight(figure.shape);
    reverse(figure.shape);
    return pack(figure);
  });
  functions.strict("st_expand", [](Geometry value, double by) {
    const Space space = unpack(value).space;
    if (space.has_z || space.has_m) throw not_supported("ST_Expand in more than two dimensions");
    const std::optional<Box> box = box_of(value);
    return box ? padded(value, *box, by) : Owned<Geometry>(std::string(value));
  });
  functions.total(function_name::reach, [](Geometry value, double distance) { return reach(value, distance); });
}

}  // namespace

void add_geometry_builders(Functions& functions) {
  add_from_numbers(functions);
  add_from_several(functions);
  add_from_one(functions);
}

}  // namespace tufa
