#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <vector>

#include "core/error.h"
#include "core/types/datetime_text.h"
#include "core/types/scanner.h"

namespace tufa {
namespace {

template <size_t n>
std::optional<int> position_in(const std::array<std::string_view, n>& names, std::string_view word) {
  for (size_t i = 0; i < n; ++i) {
    if (equals_ignoring_case(word, names[i]) || equals_ignoring_case(word, names[i].substr(0, 3)))
      return static_cast<int>(i);
  }
  return std::nullopt;
}

/// A date with perhaps a time and a zone, or an infinity.
struct Moment {
  int infinite = 0;  // -1 or 1
  int64_t days = 0;
  int64_t micros = 0;
  std::optional<TimeZone> zone;
};

class MomentParser {
 public:
  MomentParser(std::string_view text, std::string_view type, const Environment& environment)
      : text_(text), type_(type), environment_(environment), lower_(to_lower(trim_space(text))), in_(lower_) {}

  Moment parse() {
    if (lower_ == "infinity" || lower_ == "-infinity") return {.infinite = in_.sign()};
    if (lower_ == "epoch") return {.days = unix_epoch_days, .zone = TimeZone()};
    if (lower_ == "now") {
      int offset = environment_.zone.offset_at(environment_.occasion().now);
      auto [days, micros] = split_day(ticks(environment_.occasion().now) + offset * micros_per_second);
      return {.days = days, .micros = micros, .zone = TimeZone::fixed(offset)};
    }
    while (!in_.done()) read_field();
    return {.days = day(), .micros = time_of_day(), .zone = zone_};
  }

  /// A date may come first, and a zone last. Both are ignored.
  TimeOfDay parse_time() {
    if (lower_ == "allballs") return {};
    if (lower_ == "now") return TimeOfDay{parse().micros};
    Scanner ahead = in_;
    ahead.digits();
    is_time_only_ = ahead.peek() != '-' && ahead.peek() != '/' && (!is_letter(in_.peek()) || in_.peek() == 't');
    while (!in_.done()) read_field();
    if (!clock_) malformed();
    if (!is_time_only_) day();
    return TimeOfDay{time_of_day()};
  }

 private:
  struct Clock {
    int64_t hour, minute, micros;
  };

  [[noreturn]] void malformed() const {
    throw SqlError(sqlstate::invalid_datetime_format, R"(invalid input syntax for type {}: "{}")", type_, text_);
  }

  [[noreturn]] void out_of_range() const {
    throw SqlError(sqlstate::datetime_overflow, R"(date/time field value out of range: "{}")", text_);
  }

  int64_t number(std::string_view digits) const {
    if (digits.empty()) malformed();
    int32_t value = 0;
    if (std::from_chars(digits.begin(), digits.end(), value).ec != std::errc{}) out_of_range();
    return value;
  }

  bool has_whole_date() const { return is_time_only_ || whole_day_ || date_parts_.size() + (month_ ? 1 : 0) >= 3; }

  void read_field() {
    char next = in_.peek();
    if (is_digit(next)) return read_number();
    if (is_letter(next)) return read_word();
    if (next == '+' || (next == '-' && (clock_ || has_whole_date()))) return read_offset();
    bool separates_date = next == '-' || next == '/' || next == '.';
    if (!is_space(next) && next != ',' && !(separates_date && !has_whole_date())) malformed();
    in_.take(1);
  }

  void read_number() {
    std::string_view digits = in_.digits();
    if (in_.skip(':')) {
      int64_t minute = number(in_.digits());
      if (in_.peek() == '.') return set_clock("0", number(digits), minute);
      return set_clock(digits, minute, in_.skip(':') ? number(in_.digits()) : 0);
    }
    if (has_whole_date()) {
      if (digits.size() != 4 && digits.size() != 6) malformed();
      return set_clock(digits.substr(0, 2), number(digits.substr(2, 2)),
                       digits.size() == 6 ? number(digits.substr(4)) : 0);
    }
    if (date_parts_.size() == 1 && date_parts_[0].size() > 2 && digits.size() == 3 && !month_) {
      if (number(digits) < 1 || number(digits) > 366) out_of_range();
      whole_day_ = CivilDate{number(date_parts_[0]), 1, 1}.to_days() + number(digits) - 1;
      return date_parts_.clear();
    }
    bool run_together = digits.size() >= 6 && date_parts_.empty() && !month_ && in_.peek() != '-';
    if (!run_together) return date_parts_.push_back(digits);
    size_t year = digits.size() - 4;
    date_parts_ = {digits.substr(0, year), digits.substr(year, 2), digits.substr(year + 2)};
    year_first_ = true;
  }

  void set_clock(std::string_view hour, int64_t minute, int64_t second) {
    if (clock_) malformed();
    if (minute > 59 || second > 60) out_of_range();
    clock_ = {number(hour), minute, second * micros_per_second + std::llrint(in_.fraction() * 1e6)};
  }

  void read_offset() {
    int sign = in_.sign();
    in_.take_while(is_space);
    std::string_view digits = in_.digits();
    int64_t hours = number(digits);
    int64_t minutes = 0;
    int64_t seconds = 0;
    if (in_.skip(':')) {
      minutes = number("0" + std::string(in_.digits()));
      if (in_.skip(':')) seconds = number("0" + std::string(in_.digits()));
    } else if (digits.size() > 2) {
      minutes = hours % 100;
      hours /= 100;
    }
    if (hours > 15 || minutes > 59 || seconds > 59) {
      throw SqlError(sqlstate::invalid_time_zone_offset, R"(time zone displacement out of range: "{}")", text_);
    }
    set_once(zone_, TimeZone::fixed(sign * static_cast<int>(hours * 3600 + minutes * 60 + seconds)));
  }

  void read_word() {
    Scanner start = in_;
    std::string_view word = in_.letters();
    if (auto month = position_in(month_names, word == "sept" ? "sep" : word)) return set_once(month_, *month + 1);
    if (position_in(day_names, word) || word == "at" || word == "on" || (word == "t" && is_digit(in_.peek()))) return;
    if (word == "am" || word == "pm") return set_once(afternoon_, word == "pm");
    if (word == "ad" || word == "bc") return set_once(before_christ_, word == "bc");
    if (word == "today" || word == "tomorrow" || word == "yesterday") {
      int64_t today = ticks(to_date(to_local(environment_.occasion().now, environment_.zone)));
      return set_once(whole_day_, today + (word == "today" ? 0 : word == "tomorrow" ? 1 : -1));
    }
    if ((word == "j" || word == "jd" || word == "julian") && is_digit(in_.peek())) return read_julian_day();
    if (word == "y" && is_digit(in_.peek())) throw not_supported("a date with labelled fields");
    in_ = start;
    read_zone(in_.take_while([](char c) { return !is_space(c); }));
  }

  void read_julian_day() {
    set_once(whole_day_, number(in_.digits()) + julian_epoch_days);
    if (in_.peek() == '.') set_once(clock_, {0, 0, static_cast<int64_t>(in_.fraction() * micros_per_day)});
  }

  void read_zone(std::string_view name) {
    if (name.find('/') == std::string_view::npos && !TimeZone::spelt(name)) malformed();
    set_once(zone_, TimeZone::required(name));
  }

  template <class T>
  void set_once(std::optional<T>& field, T value) const {
    if (field) malformed();
    field = std::move(value);
  }

  int64_t day() const {
    if (whole_day_) {
      if (month_ || !date_parts_.empty()) malformed();
      return *whole_day_;
    }
    if (date_parts_.size() != (month_ ? 2 : 3)) malformed();
    std::vector<std::string_view> parts = date_parts_;
    if (!year_first_ && parts[0].size() <= 2) std::rotate(parts.begin(), parts.end() - 1, parts.end());
    CivilDate date{number(parts[0]), static_cast<int>(month_ ? *month_ : number(parts[1])),
                   static_cast<int>(number(parts.back()))};
    bool bc = before_christ_.value_or(false);
    if (parts[0].size() <= 2 && !bc) date.year += date.year < 70 ? 2000 : 1900;
    if (date.year == 0) out_of_range();
    if (bc) date.year = 1 - date.year;
    if (!date.is_valid()) out_of_range();
    return date.to_days();
  }

  int64_t time_of_day() const {
    Clock clock = clock_.value_or(Clock{});
    if (afternoon_) {
      if (clock.hour > 12) out_of_range();
      clock.hour = clock.hour % 12 + (*afternoon_ ? 12 : 0);
    }
    if (clock.hour > 24) out_of_range();
    int64_t micros = clock.hour * micros_per_hour + clock.minute * micros_per_minute + clock.micros;
    if (micros > micros_per_day) out_of_range();
    return micros;
  }

  std::string_view text_;
  std::string_view type_;
  const Environment& environment_;
  std::string lower_;
  Scanner in_;

  std::vector<std::string_view> date_parts_;  // The numbers of the date, as written.
  bool year_first_ = false;
  std::optional<int> month_;          // If given by name.
  std::optional<int64_t> whole_day_;  // If not given by year, month and day.
  bool is_time_only_ = false;
  std::optional<Clock> clock_;
  std::optional<bool> afternoon_;
  std::optional<bool> before_christ_;
  std::optional<TimeZone> zone_;
};

template <PointInTime Time, class Finite>
Time parse_as(std::string_view text, std::string_view type, const Environment& environment, Finite finite) {
  Moment moment = MomentParser(text, type, environment).parse();
  if (moment.infinite != 0) return moment.infinite < 0 ? infinite_past<Time> : infinite_future<Time>;
  try {
    return finite(moment);
  } catch (const SqlError& error) {
    throw SqlError(error.state, R"({}: "{}")", error.message, text);
  }
}

struct UsualMoment {
  Timestamp wall_clock;
  std::optional<int64_t> offset;  // In microseconds.
};

/// As programs write it: 2024-01-02T03:04:05, maybe with up to six decimals and an offset. All else is left to
/// the parser, which is far slower.
std::optional<UsualMoment> read_usual(std::string_view text) {
  Scanner in(text);
  bool fits = true;
  auto number = [&](size_t length, int most, char before = '\0') {
    fits &= before == '\0' || in.skip(before);
    const std::string_view digits = in.digits();
    int value = 0;
    for (const char digit : digits.substr(0, length)) value = 10 * value + (digit - '0');
    fits &= digits.size() == length && value <= most;
    return value;
  };
  const CivilDate date{number(4, 9999), number(2, 12, '-'), number(2, 31, '-')};
  int64_t micros = number(2, 23, in.peek() == 'T' ? 'T' : ' ') * micros_per_hour;
  micros += number(2, 59, ':') * micros_per_minute;
  micros += number(2, 59, ':') * micros_per_second;
  if (in.skip('.')) {
    const std::string_view decimals = in.digits();
    fits &= !decimals.empty() && decimals.size() <= 6;
    for (int64_t unit = micros_per_second; const char digit : decimals) micros += (digit - '0') * (unit /= 10);
  }
  std::optional<int64_t> offset = in.skip('Z') ? std::optional<int64_t>(0) : std::nullopt;
  if (!offset && (in.peek() == '+' || in.peek() == '-')) {
    const int sign = in.sign();
    offset = sign * micros_per_hour * number(2, 15);
    if (!in.done()) *offset += sign * micros_per_minute * number(2, 59, ':');
  }
  if (!fits || !in.done() || date.year == 0 || !date.is_valid()) return std::nullopt;
  return UsualMoment{Timestamp{date.to_days() * micros_per_day + micros}, offset};
}

Int128 wall_clock(const Moment& moment) { return Int128{moment.days} * micros_per_day + moment.micros; }

}  // namespace

Date parse_date(std::string_view text, const Environment& environment) {
  return parse_as<Date>(text, "date", environment, [](const Moment& moment) { return checked_date(moment.days); });
}

Timestamp parse_timestamp(std::string_view text, const Environment& environment) {
  if (const std::optional<UsualMoment> usual = read_usual(text)) return usual->wall_clock;
  return parse_as<Timestamp>(text, "timestamp", environment,
                             [](const Moment& moment) { return checked_timestamp(wall_clock(moment)); });
}

TimestampTz parse_timestamptz(std::string_view text, const Environment& environment) {
  if (const std::optional<UsualMoment> usual = read_usual(text))
    return usual->offset ? TimestampTz{ticks(usual->wall_clock) - *usual->offset}
                         : to_instant(usual->wall_clock, environment.zone);
  return parse_as<TimestampTz>(text, "timestamp with time zone", environment, [&](const Moment& moment) {
    // At the ends of the range, the instant may be inside it while the wall clock is not.
    const Timestamp near{static_cast<int64_t>(std::clamp<Int128>(wall_clock(moment), INT64_MIN / 2, INT64_MAX - 1))};
    const Int128 offset = moment.zone.value_or(environment.zone).offset_at(near);
    return checked_timestamptz(wall_clock(moment) - offset * micros_per_second);
  });
}

TimeOfDay parse_time(std::string_view text, const Environment& environment) {
  return MomentParser(text, "time", environment).parse_time();
}

}  // namespace tufa
