
#include <charconv>
#include <cmath>
#include <vector>

#include <array>
#include "core/error.h"
#include "core/types/datetime_text.h"
#include "core/types/scanner.h"
#include "core/types/time_unit.h"

namespace tufa {
namespace {

std::string_view name_of(IntervalQualifier::Field field) {
  switch (field) {
    case IntervalQualifier::year: return "year";
    case IntervalQualifier::month: return "month";
    case IntervalQualifier::day: return "day";
    case IntervalQualifier::hour: return "hour";
    case IntervalQualifier::minute: return "minute";
    case IntervalQualifier::second: break;
  }
  return "second";
}

class IntervalParser {
 public:
  IntervalParser(std::string_view text, IntervalQualifier qualifier)
      : text_(text), qualifier_(qualifier), lower_(to_lower(trim_space(text))), in_(lower_) {}

  Interval parse() {
    if (text_.starts_with('P')) {
      read_iso_8601();
    } else {
      while (skip_blanks()) read_field();
    }
    if (seen_ == 0) malformed();
    if (days_ != static_cast<int32_t>(days_) || micros_ != static_cast<int64_t>(micros_)) overflow();
    int sign = ago_ ? -1 : 1;
    return qualifier_.fit(checked_interval(months_ * sign, days_ * sign, micros_ * sign));
  }

 private:
  struct Amount {
    int sign;
    uint64_t whole;
    double fraction;
  };

  [[noreturn]] void malformed() const {
    throw SqlError(sqlstate::invalid_datetime_format, R"(invalid input syntax for type interval: "{}")", text_);
  }

  [[noreturn]] void overflow() const {
    throw SqlError(sqlstate::interval_field_overflow, R"(interval field value out of range: "{}")", text_);
  }

  bool skip_blanks() {
    in_.take_while([](char c) { return is_space(c) || c == ',' || c == '@'; });
    return !in_.done();
  }

  Amount amount(int sign) {
    std::string_view digits = in_.digits();
    if (digits.empty() && !(in_.peek() == '.' && is_digit(in_.peek(1)))) malformed();
    uint64_t whole = 0;
    if (std::from_chars(digits.begin(), digits.end(), whole).ec == std::errc::result_out_of_range) overflow();
    return {sign, whole, in_.fraction()};
  }

  void add(Amount amount, std::string_view unit_name) {
    std::optional<TimeUnit> named = time_unit_named(unit_name);
    if (!named || named == TimeUnit::quarter || named > TimeUnit::millennium) malformed();
    const unsigned bit = 1U << static_cast<int>(*named);
    if ((seen_ & bit) != 0 && !text_.starts_with('P')) malformed();
    seen_ |= bit;

    const UnitLength unit = length_of(*named);
    Int128 whole = Int128{amount.whole} * amount.sign;
    if (unit.micros == 0 && whole != static_cast<int32_t>(whole)) overflow();
    months_ += whole * unit.months;
    days_ += whole * unit.days;
    micros_ += whole * unit.micros;

    // A fraction of a year or more becomes whole months. Smaller ones run down into days and time.
    double fraction = amount.fraction * amount.sign;
    if (unit.months > 1) months_ += std::llrint(fraction * static_cast<double>(unit.months));
    double days = fraction * static_cast<double>(unit.months == 1 ? days_per_month : unit.days);
    days_ += static_cast<int64_t>(days);
    micros_ += std::llrint((days - std::trunc(days)) * micros_per_day + fraction * static_cast<double>(unit.micros));
  }

  void read_field() {
    if (is_letter(in_.peek())) {
      if (in_.letters() != "ago") malformed();
      ago_ = true;
      return;
    }
    int sign = in_.sign();
    skip_blanks();
    Amount first = amount(sign);
    if (in_.skip(':')) return read_clock(first);
    if (in_.skip('-')) {
      Amount months = amount(sign);
      if (first.fraction != 0 || months.fraction != 0 || in_.peek() == '-') malformed();
      if (months.whole > 11) overflow();
      add(first, "year");
      return add(months, "month");
    }
    skip_blanks();
    add(first, is_letter(in_.peek()) ? in_.letters() : implied_unit());
  }

  /// A bare number counts days before a time or hours, and otherwise the type's last field.
  std::string_view implied_unit() const {
    if (in_.done()) return name_of(qualifier_.last_field());
    Scanner ahead = in_;
    ahead.sign();
    ahead.take_while([](char c) { return is_digit(c) || c == '.' || is_space(c); });
    bool hours_follow = ahead.peek() == 'h' || (ahead.done() && qualifier_.last_field() == IntervalQualifier::hour);
    if (ahead.peek() != ':' && !hours_follow) malformed();
    return "day";
  }

  void read_clock(Amount first) {
    std::vector<Amount> parts{first, amount(first.sign)};
    if (in_.skip(':')) {
      parts.push_back(amount(first.sign));
    } else if (parts[1].fraction != 0 || qualifier_.fields == (IntervalQualifier::minute | IntervalQualifier::second)) {
      parts.insert(parts.begin(), Amount{});
    } else {
      parts.push_back({});
    }
    if (parts[0].fraction != 0 || parts[1].fraction != 0) malformed();
    if (parts[1].whole > 59 || parts[2].whole > 60) overflow();
    add(parts[0], "hour");
    add(parts[1], "minute");
    add(parts[2], "second");
  }

  /// PostgreSQL reads these as floating-point numbers, and the rounding shows.
  Amount iso_amount() {
    const int sign = in_.skip('-') ? -1 : 1;
    double value = 0;
    const auto [end, error] = std::from_chars(in_.rest().begin(), in_.rest().end(), value);
    if (error != std::errc{} || !(is_digit(in_.peek()) || in_.peek() == '.')) malformed();
    if (value > 1e15) overflow();
    in_.take(end - in_.rest().begin());
    return {sign, static_cast<uint64_t>(value), value - std::trunc(value)};
  }

  void read_iso_8601() {
    in_.take(1);
    bool in_time = false;
    while (!in_.done()) {
      if (in_.skip('t')) {
        in_time = true;
        continue;
      }
      const size_t digits = Scanner(in_).digits().size();
      Amount count = iso_amount();
      if (!is_letter(in_.peek()) || in_.peek() == 't') {
        read_iso_positions(count, digits, in_time);
        continue;
      }
      std::string_view designator = in_.take(1);
      if (std::string_view(in_time ? "hms" : "ymwd").find(designator) == std::string_view::npos) malformed();
      add(count, designator == "m" && !in_time ? "month" : designator);
    }
  }

  /// The forms with no designators: 0002-10-15 or 00021015, and 10:30:20 or 103020.
  void read_iso_positions(Amount first, size_t digits, bool in_time) {
    std::vector parts{first};
    if (digits == (in_time ? 6 : 8) && (in_.done() || in_.peek() == 't')) {
      parts = {{1, first.whole / 10000, 0}, {1, first.whole / 100 % 100, 0}, {1, first.whole % 100, first.fraction}};
    }
    while (parts.size() < 3 && in_.skip(in_time ? ':' : '-')) parts.push_back(iso_amount());
    if (!in_.done() && (in_time || in_.peek() != 't')) malformed();
    const auto names = in_time ? std::array{"hour", "minute", "second"} : std::array{"year", "month", "day"};
    for (size_t i = 0; i < parts.size(); ++i) add(parts[i], names.at(i));
  }

  std::string_view text_;
  IntervalQualifier qualifier_;
  std::string lower_;
  Scanner in_;

  Int128 months_ = 0;
  Int128 days_ = 0;
  Int128 micros_ = 0;
  unsigned seen_ = 0;  // A bit for each unit, since none may come twice.
  bool ago_ = false;
};

}  // namespace

Interval parse_interval(std::string_view text, IntervalQualifier qualifier) {
  return IntervalParser(text, qualifier).parse();
}

}  // namespace tufa
