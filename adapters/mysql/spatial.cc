#include "adapters/mysql/spatial.h"

#include <cstring>

#include "core/error.h"
#include "core/geometry/wkb.h"

namespace tufa::mysql {
namespace {

using geometry::Box;

/// Past the floats next to it, since && rounds the column's boxes outward too. It is never flat.
Box padded(const Box& box) {
  const Box near = box.rounded_out();
  auto margin = [](double side) { return 1e-6 * std::abs(side) + 1e-9; };
  return {near.min_x - margin(near.min_x), near.min_y - margin(near.min_y), near.max_x + margin(near.max_x),
          near.max_y + margin(near.max_y)};
}

/// In steps, since a geographic line takes the shorter way round.
std::string diagonal(const Box& box, int steps) {
  std::string points;
  for (int i = 0; i <= steps; ++i) {
    const double share = static_cast<double>(i) / steps;
    points += fmt::format("{}{} {}", i == 0 ? "" : ",", std::lerp(box.min_x, box.max_x, share),
                          std::lerp(box.min_y, box.max_y, share));
  }
  return fmt::format("'LINESTRING({})'", points);
}

}  // namespace

Owned<Geometry> from_stored_form(std::string_view bytes) {
  int32_t srid = 0;
  std::memcpy(&srid, bytes.data(), std::min(sizeof srid, bytes.size()));
  Owned<Geometry> value = geometry::repack(bytes.substr(std::min(sizeof srid, bytes.size())));
  return srid == 0 ? std::move(value) : geometry::with_srid(Geometry(value), srid);
}

std::string stored_form(Geometry value) {
  const int32_t srid = geometry::srid_of(value);
  return std::string(reinterpret_cast<const char*>(&srid), sizeof srid) + geometry::with_srid(value, 0);
}

std::string may_meet_box(Flavor flavor, const Operand& column, Geometry shape) {
  constexpr double half_turn = 180;
  constexpr double near_a_pole = 89.9;
  const std::optional<Box> exact = geometry::box_of(shape);
  if (!exact) return "FALSE";
  Box box = padded(*exact);
  // To &&, all past the largest float is at that float.
  if (std::max({-box.min_x, -box.min_y, box.max_x, box.max_y}) >= std::numeric_limits<float>::max()) return "TRUE";
  const NativeColumn& about = native(*column.column);
  if (flavor == Flavor::mariadb)
    return fmt::format("MBRIntersects({}, ST_GeomFromText({}))", column.bare, diagonal(box, 1));
  const bool is_off_the_map =
      box.min_y < -near_a_pole || box.max_y > near_a_pole || box.min_x >= half_turn || box.max_x <= -half_turn;
  if (!about.srid || (about.is_geographic && is_off_the_map))
    return fmt::format("MBRIntersects(ST_SRID({}, 0), ST_GeomFromText({}))", column.bare, diagonal(box, 1));
  if (!about.is_geographic)
    return fmt::format("MBRIntersects({}, ST_GeomFromText({}, {}))", column.bare, diagonal(box, 1), *about.srid);
  // The box of a line from 170 to -170 is the narrow one to MySQL, and the wide one in the plane. An OR with the
  // antimeridian would lose the index, so all but points are asked for by latitude alone.
  const bool is_of_points = about.data_type == "point";
  box.min_x = is_of_points ? std::max(box.min_x, -half_turn) : -half_turn;
  box.max_x = is_of_points ? std::min(box.max_x, half_turn) : half_turn;
  return fmt::format("MBRIntersects({}, ST_GeomFromText({}, {}, 'axis-order=long-lat'))", column.bare,
                     diagonal(box, 1 + static_cast<int>((box.max_x - box.min_x) / 30)), *about.srid);
}

}  // namespace tufa::mysql
