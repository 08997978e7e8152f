#include "adapters/files/dates.h"

#include <algorithm>
#include <cmath>

#include "core/types/datetime_text.h"
#include "core/types/scanner.h"

namespace tufa::files {
namespace {

/// A number, or a month's name.
struct Part {
  int value = 0;
  size_t digits = 0;

  bool is_name() const { return digits == 0; }
  bool is_short() const { return digits == 1 || digits == 2; }
};

int number_of(std::string_view digits) {
  int number = 0;
  for (const char digit : digits) number = number * 10 + digit - '0';
  return number;
}

std::optional<Part> take_part(Scanner& in) {
  if (const std::string_view digits = in.digits(); !digits.empty())
    return digits.size() <= 4 ? std::optional(Part{number_of(digits), digits.size()}) : std::nullopt;
  const std::string_view word = in.letters();
  for (size_t i = 0; i < month_names.size() && word.size() >= 3; ++i) {
    if (equals_ignoring_case(word, month_names[i].substr(0, word.size()))) return Part{static_cast<int>(i) + 1};
  }
  return std::nullopt;
}

std::optional<int> take_two_digits(Scanner& in, int most) {
  if (!is_digit(in.peek()) || !is_digit(in.peek(1))) return std::nullopt;
  const int number = number_of(in.take(2));
  return number <= most ? std::optional(number) : std::nullopt;
}

std::optional<int64_t> take_time(Scanner& in) {
  const std::string_view hour_digits = in.digits();
  if (hour_digits.empty() || hour_digits.size() > 2 || !in.skip(':')) return std::nullopt;
  int hour = number_of(hour_digits);
  const std::optional<int> minute = take_two_digits(in, 59);
  const bool has_seconds = in.skip(':');
  const std::optional<int> second = has_seconds ? take_two_digits(in, 59) : 0;
  const double fraction = has_seconds && is_digit(in.peek(1)) ? in.fraction() : 0;
  Scanner after = in;
  after.skip(' ');
  if (const std::string_view half = after.letters();
      equals_ignoring_case(half, "am") || equals_ignoring_case(half, "pm")) {
    if (hour == 0 || hour > 12) return std::nullopt;
    hour = hour % 12 + (ascii_lower(half[0]) == 'p' ? 12 : 0);
    in = after;
  }
  if (hour > 23 || !minute || !second) return std::nullopt;
  return hour * micros_per_hour + *minute * micros_per_minute + *second * micros_per_second +
         std::llrint(fraction * micros_per_second);
}

/// Takes all that is left, if that is a zone.
std::optional<int> take_offset(Scanner& in) {
  in.skip(' ');
  if (in.rest() == "Z" || in.rest() == "UTC" || in.rest() == "GMT") return 0;
  if (in.peek() != '+' && in.peek() != '-') return std::nullopt;
  const int sign = in.sign();
  const std::optional<int> hours = take_two_digits(in, 15);
  const std::optional<int> minutes = in.skip(':') || !in.done() ? take_two_digits(in, 59) : 0;
  return hours && minutes && in.done() ? std::optional(sign * (*hours * 3600 + *minutes * 60)) : std::nullopt;
}

// A year of two digits is from 1970 to 2069, as in PostgreSQL.
std::optional<int64_t> days_of(Part year, Part month, Part day, SpeltDate& date) {
  constexpr int last_near_year = 35;
  constexpr int first_old_year = 70;
  if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || !day.is_short()) return std::nullopt;
  const int century = year.digits == 4 ? 0 : year.value < first_old_year ? 2000 : 1900;
  const CivilDate civil{century + year.value, month.value, day.value};
  if (civil.year == 0 || !civil.is_valid()) return std::nullopt;
  date.has_doubtful_century |= century == 2000 && year.value > last_near_year;
  return civil.to_days();
}

bool take_date(Scanner& in, SpeltDate& date) {
  std::array<Part, 3> parts;
  std::array<std::string_view, 3> gaps;  // Before each.
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) gaps[i] = in.take_while([](char c) { return c == '-' || c == '/' || c == '.' || c == ',' || c == ' '; });
    const std::optional<Part> part = take_part(in);
    if (!part || gaps[i].size() > 2) return false;
    parts[i] = *part;
  }
  const auto [first, second, third] = parts;
  const std::string_view gap = gaps[1];
  const bool has_name = first.is_name() || second.is_name();
  if (!has_name && (gap != gaps[2] || gap.size() != 1 || gap == "," || gap == " ")) return false;

  if (first.digits == 4) {
    date.days.fill(days_of(first, second, third, date));
  } else if (has_name) {
    date.days.fill(first.is_name() ? days_of(third, first, second, date) : days_of(third, second, first, date));
  } else if (third.digits == 4 || gap == "/" || (first.digits == 2 && second.digits == 2)) {  // Not 1.2.10.
    const bool is_padded = second.digits == 2 && third.digits == 2;
    date.days = {days_of(third, second, first, date), days_of(third, first, second, date),
                 is_padded ? days_of(first, second, third, date) : std::nullopt};
    date.has_dots = gap == ".";
  }
  return std::ranges::any_of(date.days, &std::optional<int64_t>::has_value);
}

}  // namespace

std::optional<SpeltDate> SpeltDate::read(std::string_view text) {
  Scanner in(text);
  SpeltDate date;
  if (!take_date(in, date)) return std::nullopt;
  if (in.done()) return date;
  in.skip(',');
  if (!in.skip('T') && !in.skip(' ')) return std::nullopt;
  if (date.micros = take_time(in); !date.micros) return std::nullopt;
  if (in.done()) return date;
  date.offset = take_offset(in);
  return date.offset ? std::optional(date) : std::nullopt;
}

// A shorter number may be a year. The fractions are good for milliseconds.
std::optional<SpeltDate> SpeltDate::from_serial(std::string_view text, bool must_be_recent) {
  constexpr int serial_of_1950 = 18'264;
  constexpr int serial_of_2000 = 36'526;
  constexpr int serial_of_2050 = 54'789;
  constexpr size_t usual_digits = 5;
  constexpr int64_t micros_per_milli = 1000;
  Scanner in(text);
  const std::string_view digits = in.digits();
  const std::string decimals = in.skip('.') || in.skip(',') ? "." + std::string(in.digits()) : "";
  if (digits.size() != usual_digits || !in.done()) return std::nullopt;
  const int serial = number_of(digits);
  if (must_be_recent && (serial < serial_of_1950 || serial > serial_of_2050)) return std::nullopt;
  SpeltDate date;
  date.days.fill(serial - serial_of_2000);
  date.micros = std::llrint(Scanner(decimals).fraction() * micros_per_day / micros_per_milli) * micros_per_milli;
  return date;
}

std::optional<int64_t> read_time_of_day(std::string_view text) {
  Scanner in(text);
  const std::optional<int64_t> micros = take_time(in);
  return in.done() ? micros : std::nullopt;
}

}  // namespace tufa::files
