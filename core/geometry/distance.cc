#include "core/geometry/distance.h"

#include <algorithm>
#include <numbers>

#include "core/polling.h"

namespace tufa::geometry {
namespace {

Position nearest_on_edge(const Position& point, const Position& start, const Position& end) {
  const double dx = end.x - start.x;
  const double dy = end.y - start.y;
  const double share = ((point.x - start.x) * dx + (point.y - start.y) * dy) / (dx * dx + dy * dy);
  return share >= 1 ? end : share > 0 ? Position{start.x + share * dx, start.y + share * dy} : start;
}

void approach(double& least, const Position& point, const Shape& shape) {
  const std::vector<Position>& chain = shape.positions;
  if (chain.size() == 1) least = std::min(least, point.distance_to(chain[0]));
  for (size_t i = 1; i < chain.size(); ++i)
    least = std::min(least, point.distance_to(nearest_on_edge(point, chain[i - 1], chain[i])));
  for (const Shape& part : shape.parts) approach(least, point, part);
}

// Edges that do not cross are nearest at an end of one of them.
void approach_from_vertices(double& least, const Shape& from, const Shape& to) {
  const Box box = *box_of(to);
  size_t tried = 0;
  Shape::for_each_position(from, [&](const Position& at) {
    if (at.distance_to({std::clamp(at.x, box.min_x, box.max_x), std::clamp(at.y, box.min_y, box.max_y)}) > least)
      return;
    if (++tried % 64 == 0) poll_cancellation();
    approach(least, at, to);
  });
}

}  // namespace

double distance_apart(const Shape& a, const Shape& b) {
  double least = HUGE_VAL;
  if (b.kind != Kind::point || a.kind == Kind::point) approach_from_vertices(least, a, b);
  if (a.kind != Kind::point) approach_from_vertices(least, b, a);
  return least;
}

double distance_on_earth(const Position& a, const Position& b) {
  constexpr double radius = 6'371'008.771415059;
  constexpr double degree = std::numbers::pi / 180;
  const double turn = (b.x - a.x) * degree;
  const double from = a.y * degree;
  const double to = b.y * degree;
  const double sine = std::hypot(std::cos(to) * std::sin(turn),
                                 std::cos(from) * std::sin(to) - std::sin(from) * std::cos(to) * std::cos(turn));
  const double cosine = std::sin(from) * std::sin(to) + std::cos(from) * std::cos(to) * std::cos(turn);
  return std::round(radius * std::atan2(sine, cosine) * 1e8) / 1e8;  // As PostGIS does.
}

}  // namespace tufa::geometry
