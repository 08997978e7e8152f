#include "core/error.h"
#include "core/functions/strict.h"
#include "core/types/scalar_text.h"
#include "core/types/time_unit.h"

// extract, date_part and date_trunc.

namespace tufa {
namespace {

using enum TimeUnit;
using Field = std::optional<Numeric>;

/// A unit as a query names it, for values of one type.
struct NamedUnit {
  NamedUnit(Text spelt, TypeId type, bool is_for_extraction = false) : name(to_lower(spelt)), type(type) {
    std::optional<TimeUnit> known = time_unit_named(name);
    if (!known || (!is_for_extraction && known > millennium && known < zone))
      throw SqlError(sqlstate::invalid_parameter_value, R"(unit "{}" not recognized for type {})", name,
                     info(type).sql_name);
    unit = *known;
  }

  [[noreturn]] void refuse() const {
    throw SqlError(sqlstate::feature_not_supported, R"(unit "{}" not supported for type {})", name,
                   info(type).sql_name);
  }

  std::string name;
  TypeId type;
  TimeUnit unit{};
};

/// There is no year 0, and no century 0.
int64_t counted_from_one(int64_t years, int64_t span) {
  return years > 0 ? (years + span - 1) / span : -((span - years) / span);
}

Numeric clock_field(const NamedUnit& wanted, int64_t micros) {
  switch (wanted.unit) {
    case microsecond: return Numeric(micros % micros_per_minute);
    case millisecond: return Numeric(micros % micros_per_minute, 3);
    case second: return Numeric(micros % micros_per_minute, 6);
    case minute: return Numeric(micros / micros_per_minute % 60);
    case hour: return Numeric(micros / micros_per_hour);
    default: wanted.refuse();
  }
}

Numeric calendar_field(const NamedUnit& wanted, const CivilTime& time) {
  switch (wanted.unit) {
    case day: return Numeric(time.day);
    case week: return Numeric(IsoWeekDate::from_days(time.days).week);
    case month: return Numeric(time.month);
    case quarter: return Numeric((time.month + 2) / 3);
    case year: return Numeric(counted_from_one(time.year, 1));
    case decade: return Numeric(floor_divide(time.year, 10));
    case century: return Numeric(counted_from_one(time.year, 100));
    case millennium: return Numeric(counted_from_one(time.year, 1000));
    case day_of_week: return Numeric(tufa::day_of_week(time.days));
    case iso_day_of_week: return Numeric(IsoWeekDate::from_days(time.days).day);
    case day_of_year: return Numeric(time.days - CivilDate{time.year, 1, 1}.to_days() + 1);
    case iso_year: return Numeric(counted_from_one(IsoWeekDate::from_days(time.days).year, 1));
    case julian:
      return Numeric(time.days - julian_epoch_days) +
             (wanted.type == TypeId::date ? Numeric() : Numeric(time.micros) / Numeric(micros_per_day));
    default: return clock_field(wanted, time.micros);
  }
}

template <PointInTime Time>
Field field_of(const NamedUnit& wanted, Time time, const TimeZone& local_zone) {
  constexpr bool is_date = std::same_as<Time, Date>;
  if (is_date && (wanted.unit < day || wanted.unit >= zone)) wanted.refuse();
  if (!is_finite(time)) {
    const bool only_grows =
        (wanted.unit >= year && wanted.unit <= millennium) || (wanted.unit >= iso_year && wanted.unit <= epoch);
    return only_grows ? Field(Numeric::infinity(time == infinite_past<Time> ? -1 : 1)) : std::nullopt;
  }
  const Int128 micros = Int128{ticks(time)} * (is_date ? micros_per_day : 1);
  if (wanted.unit == epoch)
    return Numeric::from_int128(micros - Int128{unix_epoch_days} * micros_per_day, 6).rounded(is_date ? 0 : 6);
  int offset = 0;
  if constexpr (std::same_as<Time, TimestampTz>) {
    offset = local_zone.offset_at(time);
    if (wanted.unit >= zone)
      return Numeric(wanted.unit == zone ? offset : wanted.unit == zone_hour ? offset / 3600 : offset / 60 % 60);
  }
  return calendar_field(wanted, CivilTime::of(micros + Int128{offset} * micros_per_second));
}

Field field_of(const NamedUnit& wanted, TimeOfDay time, const TimeZone& /*zone*/) {
  return wanted.unit == epoch ? Numeric(static_cast<int64_t>(time), 6)
                              : clock_field(wanted, static_cast<int64_t>(time));
}

Field field_of(const NamedUnit& wanted, Interval span, const TimeZone& /*zone*/) {
  constexpr Int128 extra_per_year = micros_per_day * 21 / 4;  // It has 365.25 days, where its months have 360.
  if (wanted.unit >= year && wanted.unit <= millennium) return Numeric(span.months / length_of(wanted.unit).months);
  switch (wanted.unit) {
    case day: return Numeric(span.days);
    case month: return Numeric(span.months % 12);
    case quarter: return Numeric(span.months % 12 / 3 + 1);
    case epoch: return Numeric::from_int128(span.span() + span.months / 12 * extra_per_year, 6);
    default: return clock_field(wanted, span.micros);
  }
}

template <class Time>
void add_extraction(Functions& functions) {
  functions.strict("extract", [](Call call, Text unit, Time time) {
    return field_of({unit, type_of<Time>, true}, time, call.environment.zone);
  });
  if constexpr (!std::same_as<Time, Date>) {
    functions.strict("date_part", [](Call call, Text unit, Time time) {
      Field field = field_of({unit, type_of<Time>, true}, time, call.environment.zone);
      return field ? std::optional(parse_number<double>(field->to_string())) : std::nullopt;
    });
  }
}

Timestamp truncated(const NamedUnit& wanted, Timestamp time) {
  if (!is_finite(time)) return time;
  if (wanted.unit > millennium) wanted.refuse();
  const UnitLength length = length_of(wanted.unit);
  if (length.micros > 0) return Timestamp{ticks(time) - floor_modulo(ticks(time), length.micros)};
  const CivilTime parts = CivilTime::of(ticks(time));
  int64_t days = parts.days - (wanted.unit == week ? IsoWeekDate::from_days(parts.days).day - 1 : 0);
  if (length.months > 0) {
    int64_t months = parts.year * 12 + parts.month - 1;
    months -= floor_modulo(months - (wanted.unit > decade ? 12 : 0), length.months);
    days = CivilDate{floor_divide(months, 12), static_cast<int>(floor_modulo(months, 12)) + 1, 1}.to_days();
  }
  return checked_timestamp(Int128{days} * micros_per_day);
}

// Within a day it keeps its offset, so that the hour which clocks repeat stays two hours.
TimestampTz truncated(Text unit, TimestampTz time, const TimeZone& local_zone) {
  const NamedUnit wanted(unit, TypeId::timestamptz);
  const Timestamp local = to_local(time, local_zone);
  const Timestamp start = truncated(wanted, local);
  return wanted.unit < day ? TimestampTz{ticks(time) - (ticks(local) - ticks(start))} : to_instant(start, local_zone);
}

Interval truncated(const NamedUnit& wanted, Interval span) {
  if (wanted.unit == week || wanted.unit > millennium) wanted.refuse();
  const auto [months, days, micros] = length_of(wanted.unit);
  if (months > 0) return {static_cast<int32_t>(span.months / months * months)};
  return {span.months, span.days, days > 0 ? 0 : span.micros / micros * micros};
}

}  // namespace

void add_datetime_fields(Functions& functions) {
  add_extraction<Date>(functions);
  add_extraction<Timestamp>(functions);
  add_extraction<TimestampTz>(functions);
  add_extraction<TimeOfDay>(functions);
  add_extraction<Interval>(functions);
  functions.accept("date_part", {TypeId::text, TypeId::date}, {TypeId::text, TypeId::timestamp});

  functions.strict("date_trunc", [](Text unit, Timestamp time) { return truncated({unit, TypeId::timestamp}, time); });
  functions.strict("date_trunc", [](Text unit, Interval span) { return truncated({unit, TypeId::interval}, span); });
  functions.strict("date_trunc",
                   [](Call call, Text unit, TimestampTz time) { return truncated(unit, time, call.environment.zone); });
  functions.strict("date_trunc", [](Text unit, TimestampTz time, Text name) {
    return truncated(unit, time, TimeZone::required(name).whole_zone());
  });
}

}  // namespace tufa
