#include "core/functions/checked.h"
#include "core/functions/strict.h"

namespace tufa {
namespace {

using enum TypeId;

Date add_days(Date day, int64_t days) { return is_finite(day) ? checked_date(ticks(day) + days) : day; }

template <PointInTime Time>
Int128 ticks_between(Time end, Time start, std::string_view what) {
  if (!is_finite(end) || !is_finite(start)) {
    throw SqlError(sqlstate::datetime_overflow, "cannot subtract infinite {}", what);
  }
  return Int128{ticks(end)} - ticks(start);
}

template <PointInTime Time>
Interval time_between(Time end, Time start) {
  int64_t micros = checked_interval(0, 0, ticks_between(end, start, "timestamps")).micros;
  return checked_interval(0, micros / micros_per_day, micros % micros_per_day);
}

void add_date_arithmetic(Functions& functions) {
  functions.strict("+", [](Date day, int32_t days) { return add_days(day, days); });
  functions.strict("+", [](int32_t days, Date day) { return add_days(day, days); });
  functions.strict("-", [](Date day, int32_t days) { return add_days(day, -int64_t{days}); });
  functions.strict("-", [](Date end, Date start) { return static_cast<int32_t>(ticks_between(end, start, "dates")); });
}

void add_timestamp_arithmetic(Functions& functions) {
  functions.strict("+", [](Timestamp time, Interval span) { return add(time, span); });
  functions.strict("+", [](Interval span, Timestamp time) { return add(time, span); });
  functions.strict("-", [](Timestamp time, Interval span) { return add(time, negate(span)); });
  functions.strict("-", [](Timestamp end, Timestamp start) { return time_between(end, start); });
  functions.accept("+", {date, interval}, {timestamp, interval});
  functions.accept("+", {interval, date}, {interval, timestamp});
  functions.accept("-", {date, interval}, {timestamp, interval});

  functions.strict("+",
                   [](Call call, TimestampTz time, Interval span) { return add(time, span, call.environment.zone); });
  functions.strict("+",
                   [](Call call, Interval span, TimestampTz time) { return add(time, span, call.environment.zone); });
  functions.strict(
      "-", [](Call call, TimestampTz time, Interval span) { return add(time, negate(span), call.environment.zone); });
  functions.strict("-", [](TimestampTz end, TimestampTz start) { return time_between(end, start); });
}

TimeOfDay around_the_clock(TimeOfDay time, int64_t micros) {
  return TimeOfDay{floor_modulo(static_cast<int64_t>(time) + micros % micros_per_day, micros_per_day)};
}

Timestamp at_time(Date day, TimeOfDay time) { return add(to_timestamp(day), {.micros = static_cast<int64_t>(time)}); }

void add_time_arithmetic(Functions& functions) {
  functions.total("+", [](TimeOfDay time, Interval span) { return around_the_clock(time, span.micros); });
  functions.total("+", [](Interval span, TimeOfDay time) { return around_the_clock(time, span.micros); });
  functions.total(
      "-", [](TimeOfDay time, Interval span) { return around_the_clock(time, -(span.micros % micros_per_day)); });
  functions.total("-", [](TimeOfDay end, TimeOfDay start) {
    return Interval{.micros = static_cast<int64_t>(end) - static_cast<int64_t>(start)};
  });
  functions.strict("+", [](Date day, TimeOfDay time) { return at_time(day, time); });
  functions.strict("+", [](TimeOfDay time, Date day) { return at_time(day, time); });
  functions.strict("timestamp", [](Date day, TimeOfDay time) { return at_time(day, time); });
  functions.strict("timestamptz", [](Call call, Date day, TimeOfDay time) {
    return to_instant(at_time(day, time), call.environment.zone);
  });
}

void add_interval_arithmetic(Functions& functions) {
  functions.strict("+", [](Interval a, Interval b) { return add(a, b); });
  functions.strict("-", [](Interval a, Interval b) {
    return checked_interval(Int128{a.months} - b.months, Int128{a.days} - b.days, Int128{a.micros} - b.micros);
  });
  functions.strict("-", [](Interval span) { return negate(span); });
  functions.strict("*", [](Interval span, double factor) { return multiply(span, factor); });
  functions.strict("*", [](double factor, Interval span) { return multiply(span, factor); });
  functions.strict("/", [](Interval span, double divisor) { return divide(span, divisor); });
}

}  // namespace

void add_datetime_arithmetic(Functions& functions) {
  add_date_arithmetic(functions);
  add_timestamp_arithmetic(functions);
  add_time_arithmetic(functions);
  add_interval_arithmetic(functions);
}

}  // namespace tufa
