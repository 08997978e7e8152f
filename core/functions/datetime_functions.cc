#include "core/error.h"
#include "core/functions/strict.h"

namespace tufa {
namespace {

using enum TypeId;

int64_t days_from(int32_t year, int32_t month, int32_t day) {
  const CivilDate date{year < 0 ? year + 1 : year, month, day};
  if (year != 0 && date.is_valid()) return date.to_days();
  throw SqlError(sqlstate::datetime_overflow, "date field value out of range: {}-{:02}-{:02}", year, month, day);
}

int64_t micros_from(int32_t hour, int32_t minute, double second) {
  if (hour >= 0 && hour <= 24 && minute >= 0 && minute < 60 && second >= 0 && second <= 60) {
    const int64_t micros = hour * micros_per_hour + minute * micros_per_minute + std::llrint(second * 1e6);
    if (micros <= micros_per_day) return micros;
  }
  throw SqlError(sqlstate::datetime_overflow, "time field value out of range: {}:{:02}:{:02g}", hour, minute, second);
}

Int128 whole_micros(double seconds, std::string_view type) {
  if (std::abs(seconds) < 1e14) return static_cast<Int128>(std::rint(seconds * 1e6));
  throw SqlError(sqlstate::datetime_overflow, "{} out of range", type);
}

/// Unlike in AT TIME ZONE, a signed number here counts eastward, as it does in a literal.
TimeZone zone_of_literal(Text name) {
  if (is_digit(name.empty() ? ' ' : name[0]))
    throw SqlError(sqlstate::invalid_parameter_value, "numeric time zones must start with - or +");
  if (!name.starts_with('+') && !name.starts_with('-')) return TimeZone::required(name);
  return TimeZone::fixed(
      static_cast<int>(-ticks(parse_timestamptz(fmt::format("2000-01-01 00:00 {}", name), {})) / micros_per_second));
}

void add_constructors(Functions& functions) {
  using I = int32_t;
  static constexpr auto wall_clock = [](I year, I month, I day, I hour, I minute, double second) {
    return checked_timestamp(Int128{days_from(year, month, day)} * micros_per_day + micros_from(hour, minute, second));
  };
  functions.strict("make_date", [](I year, I month, I day) { return checked_date(days_from(year, month, day)); });
  functions.strict("make_time",
                   [](I hour, I minute, double second) { return TimeOfDay{micros_from(hour, minute, second)}; });
  functions.strict("make_timestamp", wall_clock);
  functions.strict("make_timestamptz", [](Call call, I year, I month, I day, I hour, I minute, double second) {
    return to_instant(wall_clock(year, month, day, hour, minute, second), call.environment.zone);
  });
  functions.strict("make_timestamptz", [](I year, I month, I day, I hour, I minute, double second, Text zone) {
    return to_instant(wall_clock(year, month, day, hour, minute, second), zone_of_literal(zone));
  });
  functions
      .strict("make_interval",
              [](I years, I months, I weeks, I days, I hours, I minutes, double seconds) {
                return checked_interval(
                    Int128{years} * 12 + months, Int128{weeks} * 7 + days,
                    (Int128{hours} * 60 + minutes) * micros_per_minute + whole_micros(seconds, "interval"));
              })
      .with_defaults({{"years", "0"},
                      {"months", "0"},
                      {"weeks", "0"},
                      {"days", "0"},
                      {"hours", "0"},
                      {"mins", "0"},
                      {"secs", "0"}});
  functions.strict("to_timestamp", [](double seconds) {
    if (std::isinf(seconds)) return seconds < 0 ? infinite_past<TimestampTz> : infinite_future<TimestampTz>;
    return checked_timestamptz(whole_micros(seconds + 86400.0 * unix_epoch_days, "timestamp"));
  });
}

TimeZone zone_from(Interval offset) {
  if (offset.months == 0 && offset.days == 0)
    return TimeZone::fixed(static_cast<int>(offset.micros / micros_per_second));
  throw SqlError(sqlstate::invalid_parameter_value, "interval time zone must not include months or days");
}

void add_zones(Functions& functions) {
  functions.strict("timezone", [](Text zone, TimestampTz time) { return to_local(time, TimeZone::required(zone)); });
  functions.strict("timezone", [](Text zone, Timestamp time) { return to_instant(time, TimeZone::required(zone)); });
  functions.strict("timezone", [](Interval zone, TimestampTz time) { return to_local(time, zone_from(zone)); });
  functions.strict("timezone", [](Interval zone, Timestamp time) { return to_instant(time, zone_from(zone)); });
  functions.reserve("timezone", {text, time});
}

/// Days are borrowed from the month of the earlier time.
Interval age(Timestamp end, Timestamp start) {
  if (!is_finite(end) || !is_finite(start)) throw SqlError(sqlstate::datetime_overflow, "timestamp out of range");
  if (end < start) return negate(age(start, end));
  const CivilTime to = CivilTime::of(ticks(end));
  const CivilTime from = CivilTime::of(ticks(start));
  const auto [borrowed, micros] = split_day(to.micros - from.micros);
  const int64_t months = (to.year - from.year) * 12 + to.month - from.month;
  const int64_t days = to.day - from.day + borrowed;
  return days < 0 ? checked_interval(months - 1, days + days_in_month(from.year, from.month), micros)
                  : checked_interval(months, days, micros);
}

Timestamp last_midnight(Call call) {
  return to_timestamp(to_date(to_local(call.environment.occasion().now, call.environment.zone)));
}

void add_ages(Functions& functions) {
  functions.strict("age", [](Timestamp end, Timestamp start) { return age(end, start); });
  functions.strict("age", [](Call call, TimestampTz end, TimestampTz start) {
    return age(to_local(end, call.environment.zone), to_local(start, call.environment.zone));
  });
  functions.strict("age", [](Call call, Timestamp start) { return age(last_midnight(call), start); });
  functions.strict("age", [](Call call, TimestampTz start) {
    return age(last_midnight(call), to_local(start, call.environment.zone));
  });
}

void add_justification(Functions& functions) {
  functions.strict("justify_hours", [](Interval span) {
    const Int128 micros = Int128{span.days} * micros_per_day + span.micros;
    return checked_interval(span.months, micros / micros_per_day, micros % micros_per_day);
  });
  functions.strict("justify_days", [](Interval span) {
    const Int128 days = Int128{span.months} * days_per_month + span.days;
    return checked_interval(days / days_per_month, days % days_per_month, span.micros);
  });
  functions.strict("justify_interval", [](Interval span) {
    const Int128 days = span.span() / micros_per_day;
    return checked_interval(days / days_per_month, days % days_per_month, span.span() % micros_per_day);
  });
}

template <PointInTime Time>
constexpr auto bin = [](Interval stride, Time time, Time origin) {
  if (!is_finite(time)) return time;
  if (!is_finite(origin)) throw SqlError(sqlstate::datetime_overflow, "origin out of range");
  if (stride.months != 0) throw not_supported("a stride of months or years");
  if (stride.span() <= 0) throw SqlError(sqlstate::datetime_overflow, "stride must be greater than zero");
  const Int128 past = (Int128{ticks(time)} - ticks(origin)) % stride.span();
  return Time{ticks(checked_timestamp(ticks(time) - (past < 0 ? past + stride.span() : past)))};
};

/// A period with one end unknown may still be known to overlap another.
template <class Time>
struct Period {
  Period(std::optional<Time> one, std::optional<Time> other) : has_start(one || other), has_end(one && other) {
    if (has_start) std::tie(start, end) = std::minmax({one ? *one : *other, other ? *other : *one});
  }

  bool has_start;
  bool has_end;
  Time start{};
  Time end{};
};

template <class Time>
constexpr auto overlaps = [](std::optional<Time> start1, std::optional<Time> end1, std::optional<Time> start2,
                             std::optional<Time> end2) -> std::optional<bool> {
  const Period<Time> a(start1, end1);
  const Period<Time> b(start2, end2);
  if (!a.has_start || !b.has_start) return std::nullopt;
  if (a.start != b.start && (a.start < b.start ? b.start < a.end : a.start < b.end)) return true;
  return a.has_end && b.has_end ? std::optional(a.start == b.start) : std::nullopt;
};

}  // namespace

void add_datetime_functions(Functions& functions) {
  functions.total("now", [](Call call) { return call.environment.occasion().now; });
  functions.alias("transaction_timestamp", "now");
  functions.total("statement_timestamp", [](Call call) { return call.environment.occasion().statement_start; });
  functions.total("clock_timestamp", [] { return current_instant(); }).is_volatile = true;
  add_constructors(functions);
  add_zones(functions);
  add_ages(functions);
  add_justification(functions);
  functions.strict("date_bin", bin<Timestamp>);
  functions.strict("date_bin", bin<TimestampTz>);
  functions.total("overlaps", overlaps<Timestamp>);
  functions.total("overlaps", overlaps<TimestampTz>);
  functions.total("overlaps", overlaps<TimeOfDay>);
  functions.total("isfinite", [](Date day) { return is_finite(day); });
  functions.total("isfinite", [](Timestamp time) { return is_finite(time); });
  functions.total("isfinite", [](TimestampTz time) { return is_finite(time); });
  functions.total("isfinite", [](Interval /*span*/) { return true; });
}

}  // namespace tufa
