#include "core/error.h"
#include "core/functions/strict.h"
#include "core/geometry/geojson.h"
#include "core/geometry/wkt.h"
#include "core/types/json.h"

// Geometry to and from WKT, WKB and GeoJSON.

namespace tufa {
namespace {

using namespace geometry;

Owned<Geometry> in_srid(Figure figure, int32_t srid) {
  figure.space.srid = valid_srid(srid);
  return pack(figure);
}

Figure read_well_formed(Bytes bytes) {
  Figure figure = read_wkb(bytes);
  check_well_formed(figure.shape);
  return figure;
}

template <Standard standard>
Owned<Bytes> to_wkb(Geometry value, Text byte_order = "NDR") {
  return Owned<Bytes>(write_wkb(unpack(value), standard, equals_ignoring_case(byte_order, "XDR")));
}

/// NULL for text of another kind.
template <Kind kind>
void add_reader_of(Functions& functions, std::string_view name) {
  functions.strict(name, [](Text text) {
    const Figure figure = read_wkt(text);
    return figure.shape.kind == kind ? std::optional(pack(figure)) : std::nullopt;
  });
  functions.strict(name, [](Text text, int32_t srid) {
    const Figure figure = read_wkt(text);
    return figure.shape.kind == kind ? std::optional(in_srid(figure, srid)) : std::nullopt;
  });
}

void add_readers(Functions& functions) {
  functions.strict("st_geomfromtext", [](Text text) { return pack(read_wkt(text)); });
  functions.strict("st_geomfromtext", [](Text text, int32_t srid) { return in_srid(read_wkt(text), srid); });
  functions.alias("st_geometryfromtext", "st_geomfromtext");
  functions.strict("st_geomfromewkt", [](Text text) { return parse_geometry(text); });
  add_reader_of<Kind::point>(functions, "st_pointfromtext");
  add_reader_of<Kind::line>(functions, "st_linefromtext");
  add_reader_of<Kind::polygon>(functions, "st_polygonfromtext");

  functions.strict("st_geomfromwkb", [](Bytes bytes) { return pack(read_well_formed(bytes)); });
  functions.alias("st_geomfromewkb", "st_geomfromwkb");
  functions.strict("st_geomfromwkb", [](Bytes bytes, int32_t srid) { return in_srid(read_well_formed(bytes), srid); });

  functions.strict("st_geomfromgeojson", [](Text text) { return pack(read_geojson(text, longitude_and_latitude)); });
  functions.strict("st_geomfromgeojson", [](Json text) { return pack(read_geojson(text, longitude_and_latitude)); });
  functions.strict("st_geomfromgeojson", [](Jsonb text) { return pack(read_geojson(text, longitude_and_latitude)); });
}

void add_writers(Functions& functions) {
  using enum Standard;
  functions.total("st_astext", [](Geometry value) { return write_wkt(unpack(value), iso); });
  functions.total("st_astext",
                  [](Geometry value, int32_t decimals) { return write_wkt(unpack(value), iso, decimals); });
  functions.total("st_asewkt", [](Geometry value) { return write_wkt(unpack(value), extended); });
  functions.total("st_asewkt",
                  [](Geometry value, int32_t decimals) { return write_wkt(unpack(value), extended, decimals); });
  functions.total("st_asbinary", [](Geometry value) { return to_wkb<iso>(value); });
  functions.total("st_asbinary", [](Geometry value, Text order) { return to_wkb<iso>(value, order); });
  functions.total("st_asewkb", [](Geometry value) { return Bytes(value); });
  functions.total("st_asewkb", [](Geometry value, Text order) { return to_wkb<extended>(value, order); });
  functions
      .strict("st_asgeojson", [](Geometry value, int32_t decimals,
                                 int32_t options) { return write_geojson(unpack(value), decimals, options); })
      .with_defaults({{"maxdecimaldigits", std::to_string(usual_geojson_decimals)},
                      {"options", std::to_string(short_crs_unless_usual)}});
}

void add_geometry_casts(Functions& functions) {
  using enum Coercion;
  auto add = [&](Coercion coercion, Raises raises, auto lambda) {
    functions.add_cast(strict_function(function_name::cast, lambda, raises), coercion);
  };
  // Not implicit, as it is in PostGIS: a geography is read as text, and would then be measured in degrees.
  add(assignment, Raises::sometimes, [](Text text) { return parse_geometry(text); });
  add(implicit, Raises::never, [](Geometry value) { return to_upper(to_hex(value)); });
  add(implicit, Raises::sometimes, [](Bytes bytes) { return pack(read_well_formed(bytes)); });
  add(assignment, Raises::never, [](Geometry value) { return Bytes(value); });
  add(explicit_only, Raises::sometimes, [](Geometry value) { return Owned<Json>(as_json(unpack(value))); });
  add(explicit_only, Raises::sometimes,
      [](Geometry value) { return Owned<Jsonb>(JsonValue::parse(as_json(unpack(value))).canonical()); });
}

}  // namespace

void add_geometry_formats(Functions& functions) {
  add_readers(functions);
  add_writers(functions);
  add_geometry_casts(functions);
}

}  // namespace tufa
