#include <map>

#include "core/error.h"
#include "core/functions/geometry_lists.h"
#include "core/geometry/geos.h"
#include "core/types/scalar_text.h"
#include "core/types/scanner.h"

// The geometries that GEOS works out from others. PostGIS answers for an empty one without asking it, and so do these.

namespace tufa {
namespace {

using namespace geometry;

template <class Operation>
Owned<Geometry> applied(const Figure& figure, Operation operation) {
  return pack(from_geos(*checked(operation(to_geos(figure).get())), figure.space));
}

/// An empty geometry gives an empty one of the kind, or else itself.
template <auto operation, Kind... kind_if_empty>
constexpr auto unary = [](Geometry value) {
  const Figure figure = unpack(value);
  if (figure.shape.is_empty()) return pack({{std::array{kind_if_empty..., figure.shape.kind}[0]}, figure.space});
  return applied(figure, [](const GEOSGeometry* own) { return operation(geos(), own); });
};

enum class Operand : uint8_t { first, second };

template <auto operation, Operand if_second_is_empty, Operand if_first_is_empty>
constexpr auto overlay = [](Geometry first, Geometry second) {
  Figure a = unpack(first);
  const Figure b = unpack(second);
  check_same_srid(a.space.srid, b.space.srid);
  if (a.shape.is_empty() && operation == GEOSUnion_r) return pack(b);
  if (b.shape.is_empty()) return pack(if_second_is_empty == Operand::first ? a : b);
  if (a.shape.is_empty()) return pack(if_first_is_empty == Operand::first ? a : b);
  const GeosGeometry result = checked(operation(geos(), to_geos(a).get(), to_geos(b).get()));
  a.space.has_z |= b.space.has_z;
  return pack(from_geos(*result, a.space));
};

MaybeGeometry unite(std::vector<Figure> figures) {
  if (figures.size() == 1) return pack(figures[0]);
  Figure emptiness{{Kind::point}, {figures[0].space.srid}};
  Figure all{{Kind::collection}, figures[0].space};
  for (Figure& figure : figures) {
    if (figure.space.has_z != all.space.has_z)
      throw not_supported("a union of many geometries of which only some have heights");
    emptiness.shape.kind = std::max(emptiness.shape.kind, figure.shape.kind);
    if (!figure.shape.is_empty()) all.shape.parts.push_back(std::move(figure.shape));
  }
  if (all.shape.is_empty()) return pack(emptiness);
  return applied(all, [](const GEOSGeometry* own) { return GEOSUnaryUnion_r(geos(), own); });
}

struct BufferStyle {
  int segments = 8;  // In a quarter of a circle.
  int cap = GEOSBUF_CAP_ROUND;
  int join = GEOSBUF_JOIN_ROUND;
  double mitre_limit = 5;
  int side = 0;  // Or 1 for the left alone, and -1 for the right.

  void set(std::string_view key, std::string_view value) {
    auto one_of = [&](const std::map<std::string_view, int>& words) {
      if (words.contains(value)) return words.at(value);
      throw SqlError(sqlstate::invalid_parameter_value, R"(a buffer's {} cannot be "{}")", key, value)
          .with_hint(
              fmt::format("It may be {}.", tufa::join(words, ", ", [](const auto& each) { return each.first; })));
    };
    if (key == "quad_segs") {
      segments = parse_number<int32_t>(value);
    } else if (key == "endcap") {
      cap = one_of({{"round", GEOSBUF_CAP_ROUND},
                    {"flat", GEOSBUF_CAP_FLAT},
                    {"butt", GEOSBUF_CAP_FLAT},
                    {"square", GEOSBUF_CAP_SQUARE}});
    } else if (key == "join") {
      join = one_of({{"round", GEOSBUF_JOIN_ROUND},
                     {"mitre", GEOSBUF_JOIN_MITRE},
                     {"miter", GEOSBUF_JOIN_MITRE},
                     {"bevel", GEOSBUF_JOIN_BEVEL}});
    } else if (key == "mitre_limit" || key == "miter_limit") {
      mitre_limit = parse_number<double>(value);
    } else if (key == "side") {
      side = one_of({{"both", 0}, {"left", 1}, {"right", -1}});
    } else {
      throw SqlError(sqlstate::invalid_parameter_value, R"(a buffer has no parameter "{}")", key)
          .with_hint(
              "Its parameters are quad_segs, endcap, join, mitre_limit and side, as in 'endcap=flat side=left'.");
    }
  }

  static BufferStyle parse(Text text) {
    BufferStyle style;
    for (Scanner in(trim_space(text)); !in.done(); in.take_while(is_space)) {
      const std::string_view key = in.take_while([](char c) { return c != '=' && !is_space(c); });
      in.skip('=');
      style.set(key, in.take_while([](char c) { return !is_space(c); }));
    }
    return style;
  }
};

Owned<Geometry> buffer(Geometry value, double radius, const BufferStyle& style) {
  constexpr int most_segments = 10'000;  // GEOS cannot be interrupted while it draws an arc.
  const Figure figure{unpack(value).shape, {srid_of(value)}};
  if (figure.shape.is_empty()) return pack({{Kind::polygon}, figure.space});
  if (!(std::abs(radius) <= largest_coordinate) || !(std::abs(style.mitre_limit) <= largest_coordinate))
    throw SqlError(sqlstate::invalid_parameter_value, "a buffer's radius or mitre_limit is out of range");
  if (style.segments > most_segments)
    throw SqlError(sqlstate::program_limit_exceeded, "a buffer's quad_segs can be at most {}", most_segments);
  const auto how = own(GEOSBufferParams_create_r(geos()), GEOSBufferParams_destroy_r);
  GEOSBufferParams_setEndCapStyle_r(geos(), how.get(), style.cap);
  GEOSBufferParams_setJoinStyle_r(geos(), how.get(), style.join);
  GEOSBufferParams_setMitreLimit_r(geos(), how.get(), style.mitre_limit);
  GEOSBufferParams_setQuadrantSegments_r(geos(), how.get(), style.segments);
  GEOSBufferParams_setSingleSided_r(geos(), how.get(), std::abs(style.side));
  return applied(figure, [&](const GEOSGeometry* own) {
    return GEOSBufferWithParams_r(geos(), own, how.get(), style.side < 0 ? -radius : radius);
  });
}

/// In PostGIS's order, which is not GEOS's.
Shape boundary_of(const Shape& shape, const Space& space) {
  if (shape.kind == Kind::collection) throw not_supported("ST_Boundary of a GeometryCollection");
  if (shape.kind == Kind::point || shape.kind == Kind::multipoint) return {shape.kind};
  if (shape.kind == Kind::polygon && shape.parts.size() == 1) return shape.parts[0];
  if (shape.kind == Kind::multipolygon && shape.parts.empty()) return {Kind::collection};
  const bool is_area = shape.kind == Kind::polygon || shape.kind == Kind::multipolygon;
  Shape boundary{is_area ? Kind::multiline : Kind::multipoint};
  for (const Shape& part : shape.has_members() ? shape.parts : std::vector{shape}) {
    poll_cancellation();
    append_all(boundary.parts, part.parts);
    if (part.positions.empty()) continue;
    for (const Position& end : {part.positions.front(), part.positions.back()}) {
      // An end that two lines share is inside.
      const size_t met = std::erase_if(boundary.parts, [&](const Shape& other) {
        return other.positions[0].is_at(end) && (!space.has_z || other.positions[0].z == end.z);
      });
      if (met == 0) boundary.parts.push_back({Kind::point, {end}});
    }
  }
  return boundary;
}

std::string why_invalid(Geometry value) {
  const Figure figure = unpack(value);
  check_is_straight(figure.shape);
  GeosGeometry own;
  try {
    own = to_geos(figure);
  } catch (const SqlError& error) {
    if (error.state != sqlstate::invalid_parameter_value) throw;
    return error.message;
  }
  return checked(GEOSisValidReason_r(geos(), own.get()));
}

void add_checks(Functions& functions) {
  functions.strict("st_isvalidreason", [](Geometry value) { return why_invalid(value); });
  functions.strict("st_isvalid", [](Geometry value) { return why_invalid(value) == "Valid Geometry"; });
  functions.strict("st_issimple", [](Geometry value) { return checked(GEOSisSimple_r(geos(), to_geos(value).get())); });
  functions.strict("st_isring", [](Geometry value) {
    const Shape shape = unpack(value).shape;
    check_is_straight(shape);
    if (!shape.is_empty() && shape.kind != Kind::line)
      throw SqlError(sqlstate::invalid_parameter_value, "only a line can be a ring");
    return !shape.is_empty() && checked(GEOSisRing_r(geos(), to_geos(value).get()));
  });
}

}  // namespace

void add_geometry_operations(Functions& functions) {
  using enum Operand;
  add_list_function<unite>(functions, "st_union");
  functions.strict("st_union", overlay<GEOSUnion_r, first, second>);
  functions.strict("st_intersection", overlay<GEOSIntersection_r, second, first>);
  functions.strict("st_difference", overlay<GEOSDifference_r, first, first>);
  functions.strict("st_symdifference", overlay<GEOSSymDifference_r, first, second>);
  functions.strict("st_unaryunion", unary<GEOSUnaryUnion_r>);
  functions.strict("st_centroid", unary<GEOSGetCentroid_r, Kind::point>);
  functions.strict("st_pointonsurface", unary<GEOSPointOnSurface_r, Kind::point>);
  functions.strict("st_convexhull", unary<GEOSConvexHull_r>);
  functions.strict("st_makevalid", unary<GEOSMakeValid_r>);
  functions.strict("st_boundary", [](Geometry value) {
    const auto [shape, space] = unpack(value);
    check_is_straight(shape);
    return pack({boundary_of(shape, space), space});
  });
  functions.strict("st_simplifypreservetopology", [](Geometry value, double tolerance) {
    const Figure figure = unpack(value);
    if (figure.shape.is_empty()) return pack(figure);
    return applied(figure,
                   [&](const GEOSGeometry* own) { return GEOSTopologyPreserveSimplify_r(geos(), own, tolerance); });
  });
  functions.strict("st_buffer", [](Geometry value, double radius) { return buffer(value, radius, {}); });
  functions.strict("st_buffer",
                   [](Geometry value, double radius, int32_t segments) { return buffer(value, radius, {segments}); });
  functions.strict("st_buffer", [](Geometry value, double radius, Text style) {
    return buffer(value, radius, BufferStyle::parse(style));
  });
  add_checks(functions);
}

}  // namespace tufa
