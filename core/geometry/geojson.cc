#include "core/geometry/geojson.h"

#include "core/error.h"
#include "core/geometry/wkt.h"
#include "core/lists.h"
#include "core/types/json.h"
#include "core/types/scalar_text.h"

namespace tufa::geometry {
namespace {

[[noreturn]] void fail(std::string_view problem) {
  throw SqlError(sqlstate::invalid_text_representation, "invalid GeoJSON: {}", problem);
}

std::optional<JsonValue> find(JsonValue object, std::string_view key) {
  for (const auto& [name, value] : object.members()) {
    if (equals_ignoring_case(name, key)) return value;
  }
  return std::nullopt;
}

std::vector<JsonValue> items_of(std::optional<JsonValue> list, std::string_view what) {
  if (!list || list->kind() != JsonValue::Kind::array) fail(fmt::format("expected an array of {}", what));
  return list->elements();
}

struct GeoJsonReader {
  bool has_z = false;

  void add_position(Shape& shape, std::optional<JsonValue> list) {
    const std::vector<double> values = map_to_vector(items_of(list, "coordinates"), [](JsonValue each) {
      if (each.kind() != JsonValue::Kind::number) fail("a coordinate is not a number");
      return parse_number<double>(each.text());
    });
    if (values.size() == 1) fail("a position has only one coordinate");
    has_z |= values.size() > 2;
    if (!values.empty()) shape.positions.push_back({values[0], values[1], values.size() > 2 ? values[2] : 0});
  }

  Shape from_coordinates(Kind kind, std::optional<JsonValue> list) {
    Shape shape{kind};
    if (kind == Kind::point) return add_position(shape, list), shape;
    for (const JsonValue item : items_of(list, "coordinates"))
      kind == Kind::line ? add_position(shape, item)
                         : shape.parts.push_back(from_coordinates(*info(kind).member, item));
    if (shape.has_rings() && !shape.parts.empty() && shape.parts[0].is_empty()) shape.parts.clear();
    if (shape.has_rings()) std::erase_if(shape.parts, [](const Shape& ring) { return ring.is_empty(); });
    return shape;
  }

  Shape from_object(JsonValue object, int depth) {
    if (depth > max_nesting) fail("it is nested too deeply");
    const std::optional<JsonValue> type = find(object, "type");
    const std::string name = type ? type->as_text().value_or("") : "";
    const auto known = std::ranges::find_if(kinds(), [&](const KindInfo& each) {
      return each.kind <= Kind::collection && equals_ignoring_case(each.name, name);
    });
    if (known == kinds().end())
      fail(name == "Feature" ? R"(it is a feature; take its "geometry")" : "its type is unknown");
    if (known->kind != Kind::collection) return from_coordinates(known->kind, find(object, "coordinates"));
    return {
        Kind::collection, {}, map_to_vector(items_of(find(object, "geometries"), "geometries"), [&](JsonValue each) {
          return from_object(each, depth + 1);
        })};
  }
};

std::optional<int32_t> srid_named_in(std::optional<JsonValue> at) {
  for (const std::string_view key : {"crs", "properties", "name"}) at = at ? find(*at, key) : std::nullopt;
  if (!at) return std::nullopt;
  const std::string name = to_upper(at->as_text().value_or(""));
  if (name.ends_with("CRS84")) return longitude_and_latitude;
  if (name.find("EPSG:") == std::string::npos) throw not_supported("a coordinate system that is not EPSG's");
  return valid_srid(parse_number<int32_t>(name.substr(name.rfind(':') + 1)));
}

struct GeoJsonWriter {
  bool has_z;
  int decimals;

  std::string list(const std::vector<double>& numbers) const {
    std::string out;
    for (const double number : numbers) append_coordinate(out += out.empty() ? '[' : ',', number, decimals);
    return out + "]";
  }

  std::string position(const Position& at) const { return has_z ? list({at.x, at.y, at.z}) : list({at.x, at.y}); }

  std::string coordinates(const Shape& shape) const {
    if (shape.is_empty()) return "[]";
    if (shape.kind == Kind::point) return position(shape.positions[0]);
    return "[" + join(shape.positions, ",", [&](const Position& each) { return position(each); }) +
           join(shape.parts, ",", [&](const Shape& each) { return coordinates(each); }) + "]";
  }

  // PostGIS pads these numbers, unlike the coordinates.
  std::string box(const Shape& shape) const {
    constexpr int most_decimals = 15;
    const Box flat = box_of(shape).value_or(Box());
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    Shape::for_each_position(shape,
                             [&](const Position& at) { low = std::min(low, at.z), high = std::max(high, at.z); });
    const std::vector sides = has_z && low <= high
                                  ? std::vector{flat.min_x, flat.min_y, low, flat.max_x, flat.max_y, high}
                                  : std::vector{flat.min_x, flat.min_y, flat.max_x, flat.max_y};
    return "[" +
           join(sides, ",",
                [&](double side) { return fmt::format("{:.{}f}", side, std::clamp(decimals, 0, most_decimals)); }) +
           "]";
  }

  std::string object(const Shape& shape, std::string_view more_members = "") const {
    const std::string start = fmt::format(R"({{"type":"{}",{})", info(shape.kind).name, more_members);
    if (shape.kind != Kind::collection) return start + R"("coordinates":)" + coordinates(shape) + "}";
    return start + R"("geometries":[)" +
           (shape.is_empty() ? "" : join(shape.parts, ",", [&](const Shape& each) { return object(each); })) + "]}";
  }
};

}  // namespace

Figure read_geojson(std::string_view text, int32_t srid) {
  const JsonValue object = JsonValue::parse(text);
  GeoJsonReader reader;
  Shape shape = reader.from_object(object, 0);
  return {std::move(shape), {srid_named_in(object).value_or(srid), reader.has_z}};
}

std::string write_geojson(const Figure& figure, int decimals, int options) {
  constexpr int32_t last_epsg_code = 32'767;
  check_is_straight(figure.shape);
  const GeoJsonWriter writer{figure.space.has_z, decimals};
  const int32_t srid = figure.space.srid;
  std::string more;
  if (srid != 0 && ((options & (short_crs | long_crs)) != 0 ||
                    ((options & short_crs_unless_usual) != 0 && srid != longitude_and_latitude))) {
    if (srid > last_epsg_code) throw not_supported("a coordinate system that is not EPSG's");
    more = fmt::format(R"("crs":{{"type":"name","properties":{{"name":"{}{}"}}}},)",
                       (options & long_crs) != 0 ? "urn:ogc:def:crs:EPSG::" : "EPSG:", srid);
  }
  if ((options & with_box) != 0 && (figure.shape.kind != Kind::collection || !figure.shape.parts.empty()))
    more += R"("bbox":)" + writer.box(figure.shape) + ",";
  return writer.object(figure.shape, more);
}

std::string as_json(const Figure& figure) { return write_geojson(figure, usual_wkt_decimals, short_crs); }

}  // namespace tufa::geometry
