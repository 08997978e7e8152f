#include <array>
#include <charconv>

#include "core/types/datetime_text.h"

namespace tufa {
namespace {

void append_padded(std::string& out, uint64_t number, int width) {
  std::array<char, 20> digits{};
  auto size = std::to_chars(digits.begin(), digits.end(), number).ptr - digits.begin();
  if (size < width) out.append(width - size, '0');
  out.append(digits.data(), size);
}

/// Returns the era, which goes after everything else.
std::string_view append_day(std::string& out, int64_t days) {
  CivilDate date = CivilDate::from_days(days);
  const int64_t year = date.year > 0 ? date.year : 1 - date.year;
  if (year > 9999) append_padded(out, year / 10'000, 1);
  auto digit = [](int64_t number) { return static_cast<char>('0' + number % 10); };
  const std::array text{digit(year / 1000),
                        digit(year / 100),
                        digit(year / 10),
                        digit(year),
                        '-',
                        digit(date.month / 10),
                        digit(date.month),
                        '-',
                        digit(date.day / 10),
                        digit(date.day)};
  out.append(text.data(), text.size());
  return date.year > 0 ? "" : " BC";
}

void append_clock(std::string& out, uint64_t micros) {
  append_padded(out, micros / micros_per_hour, 2);
  append_padded(out += ':', micros / micros_per_minute % 60, 2);
  append_padded(out += ':', micros / micros_per_second % 60, 2);
  if (micros % micros_per_second == 0) return;
  append_padded(out += '.', micros % micros_per_second, 6);
  out.erase(out.find_last_not_of('0') + 1);
}

void append_moment(std::string& out, int64_t local_micros, std::string_view offset) {
  auto [days, micros] = split_day(local_micros);
  std::string_view era = append_day(out, days);
  append_clock(out += ' ', micros);
  out.append(offset).append(era);
}

template <PointInTime Time>
bool append_if_infinite(std::string& out, Time time) {
  if (!is_finite(time)) out += time == infinite_past<Time> ? "-infinity" : "infinity";
  return !is_finite(time);
}

}  // namespace

void append_text(std::string& out, Date date) {
  if (!append_if_infinite(out, date)) out += append_day(out, ticks(date));
}

void append_text(std::string& out, Timestamp time) {
  if (!append_if_infinite(out, time)) append_moment(out, ticks(time), "");
}

void append_text(std::string& out, TimeOfDay time) { append_clock(out, static_cast<uint64_t>(time)); }

void append_text(std::string& out, TimestampTz time, const TimeZone& zone) {
  if (append_if_infinite(out, time)) return;
  int offset = zone.offset_at(time);
  append_moment(out, ticks(time) + offset * micros_per_second, format_offset(offset));
}

void append_text(std::string& out, Interval interval) {
  const size_t start = out.size();
  bool after_negative = false;
  auto begin_field = [&](bool negative) {
    if (out.size() > start) out += ' ';
    if (negative || after_negative) out += negative ? '-' : '+';
    after_negative = negative;
  };
  auto field = [&](int64_t count, std::string_view unit) {
    if (count == 0) return;
    begin_field(count < 0);
    append_padded(out, std::abs(count), 1);
    out.append(unit).append(count == 1 ? "" : "s");
  };
  field(interval.months / 12, " year");
  field(interval.months % 12, " mon");
  field(interval.days, " day");
  if (interval.micros == 0 && out.size() > start) return;
  begin_field(interval.micros < 0);
  auto micros = static_cast<uint64_t>(interval.micros);
  append_clock(out, interval.micros < 0 ? -micros : micros);
}

void append_iso_text(std::string& out, Interval interval) {
  auto field = [&](int64_t count, char unit) {
    if (count != 0) out.append(std::to_string(count)).push_back(unit);
  };
  out += interval.months == 0 && interval.days == 0 && interval.micros == 0 ? "PT0S" : "P";
  field(interval.months / 12, 'Y');
  field(interval.months % 12, 'M');
  field(interval.days, 'D');
  if (interval.micros != 0) out += 'T';
  field(interval.micros / micros_per_hour, 'H');
  field(interval.micros % micros_per_hour / micros_per_minute, 'M');
  if (const int64_t rest = interval.micros % micros_per_minute; rest != 0)
    out += Numeric(rest, 6).trimmed().to_string() + 'S';
}

}  // namespace tufa
