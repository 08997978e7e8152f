tufa_library(core
  SOURCES
    batch.cc cancellation.cc error.cc keys.cc memory.cc names.cc text_format.cc type.cc value.cc vector.cc workers.cc
    functions/aggregates.cc functions/arithmetic.cc functions/casts.cc functions/comparisons.cc
    functions/datetime_functions.cc functions/like.cc functions/registry.cc functions/resolution.cc
    functions/text_functions.cc
    types/datetime.cc types/datetime_input.cc types/datetime_output.cc types/interval_input.cc types/numeric.cc
    types/scalar_text.cc types/scanner.cc types/text.cc types/time_zone.cc
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE absl::time PkgConfig::gmp PkgConfig::utf8proc)

tufa_test(core SOURCES numeric_test.cc resources_test.cc values_test.cc LIBRARIES tufa::core)
