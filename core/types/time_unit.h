#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tufa {

enum class TimeUnit : uint8_t {
  // Lengths of time, from the shortest.
  microsecond,
  millisecond,
  second,
  minute,
  hour,
  day,
  week,
  month,
  quarter,
  year,
  decade,
  century,
  millennium,
  // Only for EXTRACT.
  day_of_week,
  iso_day_of_week,
  day_of_year,
  iso_year,
  julian,
  epoch,
  zone,
  zone_hour,
  zone_minute,
};

/// By any of its spellings, in lower case.
std::optional<TimeUnit> time_unit_named(std::string_view name);

/// Exactly one of these is set.
struct UnitLength {
  int64_t months = 0;
  int64_t days = 0;
  int64_t micros = 0;
};
/// For the units up to a millennium.
UnitLength length_of(TimeUnit unit);

}  // namespace tufa
