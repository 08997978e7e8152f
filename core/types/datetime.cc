#include "core/types/datetime.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "core/error.h"
#include "core/types/time_zone.h"

namespace tufa {
namespace {

constexpr int64_t first_day = julian_epoch_days;
constexpr int64_t end_of_dates = 2'145'031'949;     // 5874898-01-01
constexpr int64_t end_of_timestamps = 106'751'983;  // 294277-01-01
constexpr int64_t days_per_cycle = 146'097;         // The calendar repeats every 400 years.

[[noreturn]] void throw_overflow(std::string_view type) {
  throw SqlError(sqlstate::datetime_overflow, "{} out of range", type);
}

Timestamp add_months(Timestamp time, int32_t months) {
  auto [days, micros] = split_day(ticks(time));
  CivilDate date = CivilDate::from_days(days);
  int64_t month_number = date.year * 12 + date.month - 1 + months;
  date.year = floor_divide(month_number, 12);
  date.month = static_cast<int>(month_number - date.year * 12) + 1;
  date.day = std::min(date.day, days_in_month(date.year, date.month));
  return checked_timestamp(Int128{date.to_days()} * micros_per_day + micros);
}

Timestamp add_days(Timestamp time, int32_t days) {
  return checked_timestamp(ticks(time) + Int128{days} * micros_per_day);
}

template <class Scale>
Interval scale_interval(Interval interval, Scale scale) {
  constexpr double seconds_per_day = 86400;
  auto to_micros_precision = [](double value) { return std::rint(value * 1e6) / 1e6; };
  auto whole = [](double value) {
    if (!(std::abs(value) < 1e19)) throw_overflow("interval");
    return static_cast<Int128>(value);
  };
  double months = scale(interval.months);
  double days = scale(interval.days);
  double spilled_days = to_micros_precision((months - std::trunc(months)) * days_per_month);
  double spilled_seconds =
      to_micros_precision((days - std::trunc(days) + spilled_days - std::trunc(spilled_days)) * seconds_per_day);
  double carried_days = std::trunc(spilled_seconds / seconds_per_day);
  spilled_seconds -= carried_days * seconds_per_day;
  double micros = std::rint(scale(static_cast<double>(interval.micros)) + spilled_seconds * 1e6);
  return checked_interval(whole(months), whole(days) + whole(carried_days) + whole(spilled_days), whole(micros));
}

}  // namespace

// <chrono> knows years up to 32767 only, so whole cycles are set aside first.
CivilDate CivilDate::from_days(int64_t days) {
  int64_t cycles = floor_divide(days, days_per_cycle);
  std::chrono::year_month_day date(
      std::chrono::sys_days(std::chrono::days(days - cycles * days_per_cycle - unix_epoch_days)));
  return {static_cast<int>(date.year()) + cycles * 400, static_cast<int>(static_cast<unsigned>(date.month())),
          static_cast<int>(static_cast<unsigned>(date.day()))};
}

int64_t CivilDate::to_days() const {
  int64_t cycles = floor_divide(year, 400);
  std::chrono::sys_days date = std::chrono::year(static_cast<int>(year - cycles * 400)) / month / day;
  return date.time_since_epoch().count() + cycles * days_per_cycle + unix_epoch_days;
}

bool CivilDate::is_valid() const { return month >= 1 && month <= 12 && day >= 1 && day <= days_in_month(year, month); }

int days_in_month(int64_t year, int month) {
  constexpr std::array days{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  return days[month - 1] + (month == 2 && leap ? 1 : 0);
}

int day_of_week(int64_t days) { return static_cast<int>(floor_modulo(days - 1, 7)); }

IsoWeekDate IsoWeekDate::from_days(int64_t days) {
  int day = day_of_week(days - 1) + 1;
  int64_t thursday = days + 4 - day;
  int64_t year = CivilDate::from_days(thursday).year;
  return {year, static_cast<int>((thursday - CivilDate{year, 1, 1}.to_days()) / 7) + 1, day};
}

int64_t IsoWeekDate::to_days() const {
  int64_t in_first_week = CivilDate{year, 1, 4}.to_days();
  return in_first_week - day_of_week(in_first_week - 1) + (week - int64_t{1}) * 7 + day - 1;
}

DayAndTime split_day(int64_t micros) {
  int64_t days = floor_divide(micros, micros_per_day);
  return {days, micros - days * micros_per_day};
}

CivilTime CivilTime::of(Int128 micros) {
  auto [borrowed, time] = split_day(static_cast<int64_t>(micros % micros_per_day));
  const int64_t days = static_cast<int64_t>(micros / micros_per_day) + borrowed;
  return {CivilDate::from_days(days), days, time};
}

Date checked_date(int64_t days) {
  if (days < first_day || days >= end_of_dates) throw_overflow("date");
  return Date{static_cast<int32_t>(days)};
}

Timestamp checked_timestamp(Int128 micros) {
  constexpr int64_t first = first_day * micros_per_day;
  constexpr int64_t end = end_of_timestamps * micros_per_day;
  if (micros < first || micros >= end) throw_overflow("timestamp");
  return Timestamp{static_cast<int64_t>(micros)};
}

TimestampTz checked_timestamptz(Int128 micros) { return TimestampTz{ticks(checked_timestamp(micros))}; }

Interval checked_interval(Int128 months, Int128 days, Int128 micros) {
  Interval interval{static_cast<int32_t>(months), static_cast<int32_t>(days), static_cast<int64_t>(micros)};
  if (interval.months != months || interval.days != days || interval.micros != micros) throw_overflow("interval");
  return interval;
}

Timestamp to_timestamp(Date date) {
  if (!is_finite(date)) return date == infinite_past<Date> ? infinite_past<Timestamp> : infinite_future<Timestamp>;
  if (ticks(date) >= end_of_timestamps) throw SqlError(sqlstate::datetime_overflow, "date out of range for timestamp");
  return Timestamp{ticks(date) * micros_per_day};
}

Date to_date(Timestamp time) {
  if (!is_finite(time)) return time == infinite_past<Timestamp> ? infinite_past<Date> : infinite_future<Date>;
  return checked_date(split_day(ticks(time)).days);
}

Timestamp to_local(TimestampTz instant, const TimeZone& zone) {
  if (!is_finite(instant)) return Timestamp{ticks(instant)};
  return checked_timestamp(ticks(instant) + Int128{zone.offset_at(instant)} * micros_per_second);
}

TimestampTz to_instant(Timestamp local, const TimeZone& zone) {
  if (!is_finite(local)) return TimestampTz{ticks(local)};
  return checked_timestamptz(ticks(local) - Int128{zone.offset_at(local)} * micros_per_second);
}

TimestampTz current_instant() {
  auto now = std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::system_clock::now().time_since_epoch());
  return TimestampTz{now.count() + unix_epoch_days * micros_per_day};
}

Timestamp add(Timestamp time, Interval interval) {
  if (!is_finite(time)) return time;
  if (interval.months != 0) time = add_months(time, interval.months);
  return checked_timestamp(Int128{ticks(add_days(time, interval.days))} + interval.micros);
}

TimestampTz add(TimestampTz time, Interval interval, const TimeZone& zone) {
  if (!is_finite(time)) return time;
  if (interval.months != 0) time = to_instant(add_months(to_local(time, zone), interval.months), zone);
  if (interval.days != 0) time = to_instant(add_days(to_local(time, zone), interval.days), zone);
  return checked_timestamptz(Int128{ticks(time)} + interval.micros);
}

Interval add(Interval a, Interval b) {
  return checked_interval(Int128{a.months} + b.months, Int128{a.days} + b.days, Int128{a.micros} + b.micros);
}

Interval negate(Interval interval) {
  return checked_interval(-Int128{interval.months}, -Int128{interval.days}, -Int128{interval.micros});
}

Interval multiply(Interval interval, double factor) {
  return scale_interval(interval, [=](double part) { return part * factor; });
}

Interval divide(Interval interval, double divisor) {
  if (divisor == 0) throw_division_by_zero();
  return scale_interval(interval, [=](double part) { return part / divisor; });
}

Int128 round_micros(int64_t micros, int digits) {
  int64_t unit = 1;
  for (int i = digits; i < 6; ++i) unit *= 10;
  return (Int128{micros} + (micros < 0 ? -unit : unit) / 2) / unit * unit;
}

IntervalQualifier IntervalQualifier::from_modifier(int32_t modifier) {
  return modifier < 0 ? IntervalQualifier{} : IntervalQualifier{modifier >> 16, modifier & any_precision};
}

IntervalQualifier::Field IntervalQualifier::last_field() const {
  for (Field field : {second, minute, hour, day, month}) {
    if ((fields & field) != 0) return field;
  }
  return year;
}

Interval IntervalQualifier::fit(Interval interval) const {
  auto [months, days, micros] = interval;
  switch (last_field()) {
    case year: return {months / 12 * 12, 0, 0};
    case month: return {months, 0, 0};
    case day: return {months, days, 0};
    case hour: return {months, days, micros / micros_per_hour * micros_per_hour};
    case minute: return {months, days, micros / micros_per_minute * micros_per_minute};
    case second: break;
  }
  return checked_interval(months, days, round_micros(micros, precision));
}

}  // namespace tufa
