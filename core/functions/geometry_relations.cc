#include <unordered_map>

#include "core/error.h"
#include "core/functions/strict.h"
#include "core/geometry/distance.h"
#include "core/geometry/geojson.h"
#include "core/geometry/geos.h"
#include "core/lists.h"

// How two geometries lie to each other.

namespace tufa {
namespace {

using namespace geometry;

/// One geometry, and what has been worked out of it.
class Subject {
 public:
  explicit Subject(Geometry value) : value_(value), box_(box_of(value)) {}

  Geometry value() const { return value_; }
  const std::optional<Box>& box() const { return box_; }
  bool is_empty() const { return !box_; }
  /// The bytes may have moved since the last batch.
  Subject& at(Geometry value) { return value_ = value, *this; }

  const Shape& shape() {
    if (!shape_) shape_ = unpack(value_).shape;
    check_is_straight(*shape_);
    return *shape_;
  }
  const GEOSGeometry* plain() {
    if (plain_ == nullptr) plain_ = to_geos(value_);
    return plain_.get();
  }
  /// With indexes of its edges.
  const GEOSPreparedGeometry* prepared() {
    if (prepared_ == nullptr) prepared_ = own(GEOSPrepare_r(geos(), plain()), GEOSPreparedGeom_destroy_r);
    return prepared_.get();
  }

  template <class Test>
  bool has_member(Test test) {
    if (members_.empty()) {
      const auto [whole, space] = unpack(value_);
      member_bytes_ = map_to_vector(whole.parts, [&space = space](const Shape& part) { return pack({part, space}); });
      for (const Owned<Geometry>& bytes : member_bytes_) members_.emplace_back(Geometry(bytes));
    }
    if (members_.size() > 100) poll_cancellation();
    return std::ranges::any_of(members_, test);
  }

 private:
  Geometry value_;
  std::optional<Box> box_;
  std::optional<Shape> shape_;
  GeosGeometry plain_;
  std::shared_ptr<const GEOSPreparedGeometry> prepared_;
  std::vector<Owned<Geometry>> member_bytes_;
  std::vector<Subject> members_;
};

/// The subjects of one argument. A constant, or the held side of a join, is the same vector in each batch.
class Subjects {
 public:
  void look_at(const VectorPtr& vector) {
    if (vector_.lock() != vector) *this = Subjects();
    vector_ = vector;
  }

  Subject& of(const Column& column, size_t row) {
    constexpr size_t most_bytes = size_t{16} << 20;
    constexpr size_t bytes_beside_each = 100;
    const Geometry value = Reader<Geometry>(column)[row];
    if (as_plain_point(value)) return passing_.emplace(value);
    if (const auto known = kept_.find(column.selection[row]); known != kept_.end()) return known->second.at(value);
    if (bytes_ > most_bytes) return passing_.emplace(value);
    bytes_ += value.size() + bytes_beside_each;
    return kept_.emplace(column.selection[row], value).first->second;
  }

 private:
  std::weak_ptr<const Vector> vector_;
  std::unordered_map<uint32_t, Subject> kept_;
  size_t bytes_ = 0;
  std::optional<Subject> passing_;
};

/// `relate` takes two subjects, and a third argument if the function has one.
template <auto relate, class... Third>
Column relation(Call call) {
  using Both = std::array<Subjects, 2>;
  std::shared_ptr<void> for_this_batch;
  std::shared_ptr<void>& memo = call.memo != nullptr ? *call.memo : for_this_batch;
  if (memo == nullptr) memo = std::make_shared<Both>();
  auto& [first, second] = *static_cast<Both*>(memo.get());
  first.look_at(call.args[0].vector);
  second.look_at(call.args[1].vector);
  Vector out(call.result.id, call.rows);
  for (size_t row = 0; row < call.rows; ++row) {
    if (row % 64 == 63) poll_cancellation();
    if (std::ranges::any_of(call.args, [&](const Column& arg) { return arg.is_null(row); })) {
      out.append_null();
      continue;
    }
    append_result(
        out, relate(first.of(call.args[0], row), second.of(call.args[1], row), Reader<Third>(call.args[2])[row]...));
  }
  return Column(std::move(out));
}

template <auto relate, class... Third>
void add_relation(Functions& functions, std::string_view name, Raises raises = Raises::sometimes) {
  using Result = std::invoke_result_t<decltype(relate), Subject&, Subject&, Third...>;
  functions.add({.name = std::string(name),
                 .parameters = {TypeId::geometry, TypeId::geometry, type_of<Third>...},
                 .result = type_of<Result>,
                 .kernel = relation<relate, Third...>,
                 .raises = raises});
}

bool boxes_meet(Subject& a, Subject& b) {
  return a.box() && b.box() && (a.box()->meets(*b.box()) || a.box()->rounded_out().meets(b.box()->rounded_out()));
}

bool box_contains(Subject& a, Subject& b) {
  if (!a.box() || !b.box()) return false;
  const Box outer = a.box()->rounded_out();
  const Box inner = b.box()->rounded_out();
  return outer.min_x <= inner.min_x && outer.min_y <= inner.min_y && outer.max_x >= inner.max_x &&
         outer.max_y >= inner.max_y;
}

bool may_meet(Subject& a, Subject& b) {
  check_same_srid(srid_of(a.value()), srid_of(b.value()));
  return a.box() && b.box() && a.box()->meets(*b.box());
}

template <auto test>
bool by_index(Subject& a, Subject& b) {
  if (!may_meet(a, b)) return false;
  // As PostGIS does, and so also where polygons overlap, as those from ST_Collect may.
  if (kind_in(a.value()) == Kind::multipolygon && kind_in(b.value()) == Kind::point)
    return a.has_member([&](Subject& member) { return by_index<test>(member, b); });
  return checked(test(geos(), a.prepared(), b.plain()));
}

template <auto test>
bool by_matrix(Subject& a, Subject& b) {
  return may_meet(a, b) && checked(test(geos(), a.plain(), b.plain()));
}

template <auto relate>
bool swapped(Subject& a, Subject& b) {
  return relate(b, a);
}

bool intersects(Subject& a, Subject& b) {
  // GEOS 3.11 overlooks a point beside lines in a collection, and takes the overlap of two polygons for a hole.
  auto is_taken_apart = [](const Subject& each) {
    return kind_in(each.value()) == Kind::collection || kind_in(each.value()) == Kind::multipolygon;
  };
  if (is_taken_apart(a)) return may_meet(a, b) && a.has_member([&](Subject& member) { return intersects(member, b); });
  if (is_taken_apart(b)) return intersects(b, a);
  return a.value().size() >= b.value().size() ? by_index<GEOSPreparedIntersects_r>(a, b)
                                              : by_index<GEOSPreparedIntersects_r>(b, a);
}

bool is_disjoint(Subject& a, Subject& b) { return !intersects(a, b); }

bool equals(Subject& a, Subject& b) { return by_matrix<GEOSEquals_r>(a, b) || (a.is_empty() && b.is_empty()); }

std::string matrix(Subject& a, Subject& b) {
  check_same_srid(srid_of(a.value()), srid_of(b.value()));
  return checked(GEOSRelate_r(geos(), a.plain(), b.plain()));
}

bool fits_pattern(Subject& a, Subject& b, Text pattern) {
  return checked(GEOSRelatePatternMatch_r(geos(), matrix(a, b).c_str(), to_upper(pattern).c_str()));
}

std::optional<double> distance(Subject& a, Subject& b) {
  check_same_srid(srid_of(a.value()), srid_of(b.value()));
  if (a.is_empty() || b.is_empty()) return std::nullopt;
  const std::array points{as_plain_point(a.value()), as_plain_point(b.value())};
  if (points[0] && points[1]) return points[0]->distance_to(*points[1]);
  return intersects(a, b) ? 0 : distance_apart(a.shape(), b.shape());
}

std::optional<double> distance_on_sphere(Subject& a, Subject& b) {
  const int32_t srid = srid_of(a.value());
  check_same_srid(srid, srid_of(b.value()));
  if (a.is_empty() || b.is_empty()) return std::nullopt;
  if (kind_in(a.value()) != Kind::point || kind_in(b.value()) != Kind::point ||
      (srid != 0 && srid != longitude_and_latitude))
    throw not_supported("ST_DistanceSphere of anything but points of SRID 4326 or 0");
  return distance_on_earth(a.shape().positions[0], b.shape().positions[0]);
}

bool is_within_distance(Subject& a, Subject& b, double most) {
  if (most < 0) throw SqlError(sqlstate::invalid_parameter_value, "a distance cannot be negative");
  const std::optional<double> between = distance(a, b);
  return between && *between <= most;
}

}  // namespace

void add_geometry_relations(Functions& functions) {
  add_relation<boxes_meet>(functions, function_name::boxes_meet, Raises::never);
  add_relation<box_contains>(functions, "~", Raises::never);
  add_relation<swapped<box_contains>>(functions, "@", Raises::never);
  add_relation<intersects>(functions, "st_intersects");
  add_relation<is_disjoint>(functions, "st_disjoint");
  add_relation<by_index<GEOSPreparedContains_r>>(functions, "st_contains");
  add_relation<swapped<by_index<GEOSPreparedContains_r>>>(functions, "st_within");
  add_relation<by_index<GEOSPreparedContainsProperly_r>>(functions, "st_containsproperly");
  add_relation<by_index<GEOSPreparedCovers_r>>(functions, "st_covers");
  add_relation<swapped<by_index<GEOSPreparedCovers_r>>>(functions, "st_coveredby");
  add_relation<by_matrix<GEOSTouches_r>>(functions, "st_touches");
  add_relation<by_matrix<GEOSCrosses_r>>(functions, "st_crosses");
  add_relation<by_matrix<GEOSOverlaps_r>>(functions, "st_overlaps");
  add_relation<equals>(functions, "st_equals");
  add_relation<matrix>(functions, "st_relate");
  add_relation<fits_pattern, Text>(functions, "st_relate");
  add_relation<distance>(functions, "st_distance");
  add_relation<distance>(functions, "<->");
  add_relation<distance_on_sphere>(functions, "st_distancesphere");
  add_relation<is_within_distance, double>(functions, "st_dwithin");
}

}  // namespace tufa
