#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <optional>

#include "core/types/numeric.h"

namespace tufa {

class TimeZone;

// The representations are PostgreSQL's, so that its ranges and its binary format carry over.
enum class Date : int32_t {};         // Days since 2000-01-01.
enum class Timestamp : int64_t {};    // Microseconds since 2000-01-01 00:00 on a wall clock.
enum class TimestampTz : int64_t {};  // Microseconds since 2000-01-01 00:00 UTC.
enum class TimeOfDay : int64_t {};    // Microseconds since midnight, up to 24:00.

inline constexpr int64_t micros_per_second = 1'000'000;
inline constexpr int64_t micros_per_minute = 60 * micros_per_second;
inline constexpr int64_t micros_per_hour = 60 * micros_per_minute;
inline constexpr int64_t micros_per_day = 24 * micros_per_hour;
inline constexpr int32_t days_per_month = 30;  // For comparing and scaling intervals.
inline constexpr int32_t unix_epoch_days = -10957;
inline constexpr int32_t julian_epoch_days = -2'451'545;  // 4714-11-24 BC, the first of all dates.

struct Interval {
  int32_t months = 0;
  int32_t days = 0;
  int64_t micros = 0;

  Int128 span() const { return (Int128{months} * days_per_month + days) * micros_per_day + micros; }
  std::weak_ordering operator<=>(const Interval& other) const { return span() <=> other.span(); }
  bool operator==(const Interval& other) const { return span() == other.span(); }
};

template <class Time>
concept PointInTime = std::same_as<Time, Date> || std::same_as<Time, Timestamp> || std::same_as<Time, TimestampTz>;

template <PointInTime Time>
constexpr auto ticks(Time time) {
  return static_cast<std::underlying_type_t<Time>>(time);
}
template <PointInTime Time>
inline constexpr Time infinite_future{std::numeric_limits<std::underlying_type_t<Time>>::max()};
template <PointInTime Time>
inline constexpr Time infinite_past{std::numeric_limits<std::underlying_type_t<Time>>::min()};

template <PointInTime Time>
constexpr bool is_finite(Time time) {
  return time != infinite_future<Time> && time != infinite_past<Time>;
}

/// A day of the proleptic Gregorian calendar. Year 0 is 1 BC.
struct CivilDate {
  int64_t year;
  int month;
  int day;

  static CivilDate from_days(int64_t days);
  int64_t to_days() const;
  bool is_valid() const;
};

int days_in_month(int64_t year, int month);
/// From 0 for Sunday.
int day_of_week(int64_t days);

/// A day by ISO 8601's weeks, which start on Monday and belong to the year that has their Thursday.
struct IsoWeekDate {
  int64_t year;
  int week;
  int day;  // From 1 for Monday.

  static IsoWeekDate from_days(int64_t days);
  int64_t to_days() const;
};

constexpr int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }
constexpr int64_t floor_modulo(int64_t a, int64_t b) { return a - floor_divide(a, b) * b; }

struct DayAndTime {
  int64_t days;
  int64_t micros;  // Since midnight.
};
DayAndTime split_day(int64_t micros);

/// A date and a time on a wall clock, in parts.
struct CivilTime : CivilDate {
  static CivilTime of(Int128 micros);

  int64_t days;    // Since 2000-01-01.
  int64_t micros;  // Since midnight.
};

/// These throw SQLSTATE 22008 outside the type's range.
Date checked_date(int64_t days);
Timestamp checked_timestamp(Int128 micros);
TimestampTz checked_timestamptz(Int128 micros);
Interval checked_interval(Int128 months, Int128 days, Int128 micros);

Timestamp to_timestamp(Date date);
Date to_date(Timestamp time);
Timestamp to_local(TimestampTz instant, const TimeZone& zone);
TimestampTz to_instant(Timestamp local, const TimeZone& zone);
TimestampTz current_instant();

/// Months first, then days, then time. A day past the end of the month becomes its last.
Timestamp add(Timestamp time, Interval interval);
TimestampTz add(TimestampTz time, Interval interval, const TimeZone& zone);
Interval add(Interval a, Interval b);
Interval negate(Interval interval);
/// Fractions of months become days, and fractions of days become time.
Interval multiply(Interval interval, double factor);
Interval divide(Interval interval, double divisor);

/// Keeps `digits` decimals of the seconds.
Int128 round_micros(int64_t micros, int digits);

/// The fields and precision that an interval type declares, as in INTERVAL DAY TO SECOND (3).
struct IntervalQualifier {
  enum Field : uint16_t {
    month = 1 << 1,
    year = 1 << 2,
    day = 1 << 3,
    hour = 1 << 10,
    minute = 1 << 11,
    second = 1 << 12
  };
  static constexpr int all_fields = 0x7fff;
  static constexpr int any_precision = 0xffff;

  static IntervalQualifier from_modifier(int32_t modifier);
  int32_t modifier() const { return fields << 16 | precision; }
  Field last_field() const;
  /// Drops what is finer than the last field.
  Interval fit(Interval interval) const;

  int fields = all_fields;
  int precision = any_precision;
};

}  // namespace tufa
