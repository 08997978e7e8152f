#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace tufa::geometry {

/// By their numbers in WKB. Those past `collection` can be read, written and boxed, but not measured or related.
enum class Kind : uint8_t {
  point = 1,
  line,
  polygon,
  multipoint,
  multiline,
  multipolygon,
  collection,
  arcs,
  compound_curve,
  curve_polygon,
  multicurve,
  multisurface,
  polyhedral_surface = 15,
  tin,
  triangle,
};

struct KindInfo {
  Kind kind;
  std::string_view name;       // "LineString"
  std::optional<Kind> member;  // That of the parts which WKT writes with no name.
};

const std::vector<KindInfo>& kinds();
const KindInfo& info(Kind kind);

struct Position {
  double x = 0;
  double y = 0;
  double z = 0;
  double m = 0;

  bool is_at(const Position& other) const { return x == other.x && y == other.y; }
  /// In the plane. It rounds as PostGIS does, which hypot would not.
  double distance_to(const Position& other) const {
    return std::sqrt((x - other.x) * (x - other.x) + (y - other.y) * (y - other.y));
  }
};

struct Shape {
  bool has_positions() const { return kind == Kind::point || kind == Kind::line || kind == Kind::arcs; }
  bool has_rings() const { return kind == Kind::polygon || kind == Kind::triangle; }
  bool has_members() const { return !has_positions() && !has_rings(); }
  bool is_empty() const;
  bool may_hold(Kind member) const;

  template <class Self, class Visit>
  static void for_each_position(Self& shape, const Visit& visit) {
    for (auto& position : shape.positions) visit(position);
    for (auto& part : shape.parts) for_each_position(part, visit);
  }

  Kind kind;
  std::vector<Position> positions;
  std::vector<Shape> parts;  // Members, or rings as lines.
};

/// What all parts of a geometry share.
struct Space {
  int32_t srid = 0;
  bool has_z = false;
  bool has_m = false;
};

/// A value of type geometry, unpacked.
struct Figure {
  Shape shape;
  Space space;
};

inline constexpr int max_nesting = 200;

/// Brought into PostGIS's range, as it does.
int32_t valid_srid(int32_t srid);
/// Throws unless each line has two positions or none, and each ring is closed and has four.
void check_well_formed(const Shape& shape);
/// Throws SQLSTATE 0A000 if it has a part of a kind past `collection`.
void check_is_straight(const Shape& shape);
void check_same_srid(int32_t a, int32_t b);

struct Box {
  bool meets(const Box& other) const {
    return min_x <= other.max_x && other.min_x <= max_x && min_y <= other.max_y && other.min_y <= max_y;
  }
  void add(const Box& other);
  /// To the floats around it. PostGIS compares such boxes.
  Box rounded_out() const;
  Shape as_polygon() const;

  double min_x;
  double min_y;
  double max_x;
  double max_y;
};

/// Nothing for an empty one.
std::optional<Box> box_of(const Shape& shape);

}  // namespace tufa::geometry
