#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tufa::files {

enum class DateOrder : uint8_t { dmy, mdy, ymd };
inline constexpr std::array date_orders{DateOrder::dmy, DateOrder::mdy, DateOrder::ymd};

/// A date as people write it, maybe with a time: 2024-01-31T14:30Z, 31/01/2024, 1/31/24 2:30 PM, Jan 31, 2024.
struct SpeltDate {
  static std::optional<SpeltDate> read(std::string_view text);
  /// From a spreadsheet's count of days, such as 45376.5. It `must_be_recent` unless it is known to be one.
  static std::optional<SpeltDate> from_serial(std::string_view text, bool must_be_recent);

  /// Since 2000-01-01, in each order in which it is a date. One that can be read in just one way is that in all.
  std::array<std::optional<int64_t>, date_orders.size()> days;
  std::optional<int64_t> micros;  // Since midnight.
  std::optional<int> offset;      // In seconds east of Greenwich.
  bool has_dots = false;          // Those who write so put the day first.
  bool has_doubtful_century = false;
};

/// From 14:30:00, 14:30 or 2:30 PM, the microseconds since midnight.
std::optional<int64_t> read_time_of_day(std::string_view text);

}  // namespace tufa::files
