tufa_library(core
  SOURCES
    batch.cc binary_format.cc cancellation.cc datum.cc error.cc keys.cc memory.cc names.cc polling.cc quantities.cc
    spill.cc text_format.cc type.cc value.cc vector.cc workers.cc
    functions/aggregates.cc functions/arithmetic.cc functions/array_functions.cc functions/array_syntax.cc
    functions/binary_functions.cc functions/casts.cc functions/catalog_types.cc functions/collecting_aggregates.cc
    functions/comparisons.cc
    functions/datetime_arithmetic.cc functions/datetime_fields.cc functions/datetime_functions.cc
    functions/formatting_functions.cc functions/geometry_accessors.cc functions/geometry_builders.cc
    functions/geometry_formats.cc functions/geometry_operations.cc functions/geometry_relations.cc
    functions/json_builders.cc functions/json_editors.cc functions/json_readers.cc
    functions/math_functions.cc functions/pattern_functions.cc functions/records.cc functions/registry.cc
    functions/resolution.cc functions/series.cc functions/statistics.cc functions/text_functions.cc
    functions/time_windows.cc functions/window_functions.cc
    geometry/distance.cc geometry/geojson.cc geometry/geos.cc geometry/shape.cc geometry/wkb.cc geometry/wkt.cc
    types/composite_text.cc types/datetime.cc types/datetime_input.cc types/datetime_output.cc
    types/datetime_reader.cc types/datetime_template.cc types/interval_input.cc types/json.cc types/like.cc
    types/number_template.cc types/numeric.cc types/numeric_math.cc types/object_id.cc types/regex.cc
    types/regex_syntax.cc types/scalar_text.cc types/scanner.cc types/text.cc types/time_unit.cc types/time_zone.cc
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE absl::strings absl::time PkgConfig::crypto PkgConfig::geos PkgConfig::gmp PkgConfig::mpfr PkgConfig::utf8proc)

tufa_test(core SOURCES functions/registry_test.cc numeric_test.cc resources_test.cc values_test.cc LIBRARIES tufa::core)
