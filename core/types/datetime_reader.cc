#include <charconv>
#include <cmath>
#include <map>

#include "core/error.h"
#include "core/types/datetime_template.h"
#include "core/types/number_template.h"
#include "core/types/scanner.h"

// Reads a date and a time by a template, as leniently as PostgreSQL does.

namespace tufa {
namespace {

enum class Part : uint8_t {
  year,
  century,
  month,
  day,
  day_of_year,
  week,
  week_of_month,
  weekday,
  julian_day,
  before_christ,
  hour,
  minute,
  second,
  seconds_of_day,
  millis,
  micros,
  afternoon,
  zone_hour,
  zone_minute,
  ignored,
};

struct NumberField {
  Part part;
  size_t digits;
};

const std::map<std::string_view, NumberField> number_fields{
    {"Y,YYY", {Part::year, 4}},
    {"YYYY", {Part::year, 4}},
    {"YYY", {Part::year, 3}},
    {"YY", {Part::year, 2}},
    {"Y", {Part::year, 1}},
    {"IYYY", {Part::year, 4}},
    {"IYY", {Part::year, 3}},
    {"IY", {Part::year, 2}},
    {"I", {Part::year, 1}},
    {"CC", {Part::century, 2}},
    {"Q", {Part::ignored, 1}},
    {"MM", {Part::month, 2}},
    {"DD", {Part::day, 2}},
    {"DDD", {Part::day_of_year, 3}},
    {"IDDD", {Part::day_of_year, 3}},
    {"WW", {Part::week, 2}},
    {"IW", {Part::week, 2}},
    {"W", {Part::week_of_month, 1}},
    {"D", {Part::weekday, 1}},
    {"ID", {Part::weekday, 1}},
    {"J", {Part::julian_day, 1}},
    {"HH", {Part::hour, 2}},
    {"HH12", {Part::hour, 2}},
    {"HH24", {Part::hour, 2}},
    {"MI", {Part::minute, 2}},
    {"SS", {Part::second, 2}},
    {"SSSS", {Part::seconds_of_day, 4}},
    {"SSSSS", {Part::seconds_of_day, 5}},
    {"MS", {Part::millis, 3}},
    {"US", {Part::micros, 6}},
    {"FF1", {Part::micros, 1}},
    {"FF2", {Part::micros, 2}},
    {"FF3", {Part::micros, 3}},
    {"FF4", {Part::micros, 4}},
    {"FF5", {Part::micros, 5}},
    {"FF6", {Part::micros, 6}},
    {"TZH", {Part::zone_hour, 2}},
    {"TZM", {Part::zone_minute, 2}},
};

bool is_separator(char c) { return c > ' ' && c < 0x7f && !is_letter(c) && !is_digit(c); }

class TemplateReader {
 public:
  TemplateReader(std::string_view text, std::string_view pattern)
      : text_(text), in_(text), items_(parse_datetime_template(pattern)) {}

  TemplateReading read() {
    for (; next_ < items_.size() && !in_.done(); ++next_) {
      is_exact_ |= item().keyword == "FX";
      if (next_ == 0 || !item().keyword.empty()) skip_blanks();
      if (item().keyword.empty()) {
        skip_plain_text();
      } else if (item().keyword != "FX") {
        read_field();
        surplus_ = 0;
        skip_blanks();
      }
    }
    if (has_iso_weeks_ && has_calendar_) invalid("invalid combination of date conventions");
    return {days(), micros(), offset()};
  }

 private:
  const TemplateItem& item() const { return items_[next_]; }
  int64_t operator[](Part part) const { return parts_.at(static_cast<size_t>(part)); }

  [[noreturn]] static void invalid(std::string_view reason) {
    throw SqlError(sqlstate::invalid_datetime_format, "{}", reason);
  }
  [[noreturn]] void invalid_value() const {
    invalid(fmt::format(R"(invalid value "{}" for "{}")", in_.rest().substr(0, character_bytes(in_.rest(), 10)),
                        item().text));
  }
  [[noreturn]] void out_of_range() const {
    throw SqlError(sqlstate::datetime_overflow, R"(date/time field value out of range: "{}")", text_);
  }

  void skip_blanks() {
    if (!is_exact_) surplus_ += std::ssize(in_.take_while(is_space));
  }

  void skip_plain_text() {
    const bool wants_separator = is_space(item().text[0]) || is_separator(item().text[0]);
    if (is_exact_ || (!wants_separator && surplus_ <= 0)) {
      in_.take(character_bytes(in_.rest(), 1));
    } else if (wants_separator && (is_space(in_.peek()) || is_separator(in_.peek()))) {
      in_.take(1);
    } else {
      --surplus_;
    }
  }

  void set(Part part, int64_t value) {
    int64_t& known = parts_.at(static_cast<size_t>(part));
    if (known != 0 && known != value && part != Part::ignored)
      invalid(fmt::format(R"(conflicting values for "{}" field in formatting string)", item().text));
    known = value;
  }

  bool is_followed_by_digits() const {
    if (item().is_unpadded || !item().ordinal.empty() || next_ + 1 == items_.size()) return false;
    const TemplateItem& after = items_[next_ + 1];
    return after.keyword.empty() ? is_digit(after.text[0])
                                 : number_fields.contains(after.keyword) && after.keyword != "TZH";
  }

  /// It takes all the digits there are, unless the next field needs some.
  int64_t number(size_t width) {
    in_.take_while(is_space);
    const bool is_bounded = is_followed_by_digits() && item().keyword != "Y,YYY";
    Scanner field(is_bounded ? in_.rest().substr(0, width) : in_.rest());
    const size_t available = field.rest().size();
    const int sign = field.sign();
    const std::string_view digits = field.digits();
    taken_ = available - field.rest().size();
    if (digits.empty() || (is_bounded && taken_ < width)) invalid_value();
    int32_t value = 0;
    if (std::from_chars(digits.begin(), digits.end(), value).ec != std::errc{}) out_of_range();
    in_.take(taken_);
    return int64_t{sign} * value;
  }

  /// The number, from 1, of the longest name that comes next.
  template <class Name>
  int choice(int count, Name name_of) {
    int best = 0;
    size_t longest = 0;
    for (int i = 1; i <= count; ++i) {
      const std::string name(name_of(i));
      if (name.size() > longest && equals_ignoring_case(in_.rest().substr(0, name.size()), name))
        std::tie(best, longest) = std::pair(i, name.size());
    }
    if (best == 0) invalid_value();
    in_.take(longest);
    return best;
  }

  void read_field() {
    const std::string& keyword = item().keyword;
    has_iso_weeks_ |= keyword[0] == 'I';
    has_calendar_ |= keyword[0] == 'Y' || keyword[0] == 'W' || keyword.starts_with("DD") || keyword == "D" ||
                     keyword == "MM" || keyword == "RM" || keyword.starts_with("MON");
    if (number_fields.contains(keyword)) return read_number(keyword, number_fields.at(keyword));
    if (keyword == "TZ" || keyword == "OF")
      throw not_supported(fmt::format(R"(formatting field "{}" outside to_char)", keyword));
    const size_t letters = keyword == "MON" || keyword == "DY" ? 3 : std::string::npos;
    if (keyword == "RM") return set(Part::month, choice(12, roman_numeral));
    if (keyword[0] == 'M')
      return set(Part::month, choice(12, [&](int i) { return month_names.at(i - 1).substr(0, letters); }));
    if (keyword[0] == 'D')
      return set(Part::weekday, choice(7, [&](int i) { return day_names.at(i % 7).substr(0, letters); }));
    const bool is_era = keyword.find('M') == std::string::npos;
    const auto names =
        keyword.size() == 2 ? std::array{"AM", "PM", "AD", "BC"} : std::array{"A.M.", "P.M.", "A.D.", "B.C."};
    set(is_era ? Part::before_christ : Part::afternoon,
        choice(2, [&](int i) { return names.at(is_era ? i + 1 : i - 1); }) - 1);
    has_twelve_hours_ |= !is_era;
  }

  void read_number(const std::string& keyword, NumberField field) {
    if (keyword == "TZH") {
      // The sign may have been taken for a separator.
      const bool was_minus = surplus_ > 0 && text_[text_.size() - in_.rest().size() - 1] == '-';
      zone_sign_ = in_.skip('-') || (!in_.skip('+') && was_minus) ? -1 : 1;
    }
    if (keyword == "TZM" && zone_sign_ == 0) zone_sign_ = 1;
    int64_t value = number(field.digits);
    if (keyword == "Y,YYY") {
      if (!in_.skip(',') || !is_digit(in_.peek())) invalid_value();
      value = value * 1000 + std::stoi(std::string(in_.take(Scanner(in_.rest().substr(0, 3)).digits().size())));
    }
    if (field.part == Part::year) year_digits_ = field.digits;
    if (field.part == Part::year && field.digits < 4 && taken_ < 4)
      value += value < 70 ? 2000 : value < 100 ? 1900 : value < 520 ? 2000 : 1000;
    if (field.part == Part::millis || field.part == Part::micros) {
      for (size_t i = taken_; i < (field.part == Part::millis ? 3 : 6); ++i) value *= 10;
      if (keyword[0] == 'F') decimals_ = static_cast<int>(field.digits);
    }
    has_twelve_hours_ |= keyword == "HH" || keyword == "HH12";
    set(field.part, value);
    if (!item().ordinal.empty()) in_.take(character_bytes(in_.rest(), 2));
  }

  int64_t year() const {
    const int sign = (*this)[Part::before_christ] == 1 ? -1 : 1;
    const int64_t year = (*this)[Part::year];
    const int64_t century = (*this)[Part::century] * sign;
    if (century == 0 || (year != 0 && year_digits_ > 2)) return year * sign < 0 ? year * sign + 1 : year * sign;
    if (year == 0) return century > 0 ? century * 100 - 99 : century * 100 + 1;
    if (year % 100 == 0) return century * 100 + (century > 0 ? 0 : 1);
    return century > 0 ? century * 100 - 100 + year % 100 : century * 100 + 101 - year % 100;
  }

  int64_t days() const {
    const TemplateReader& given = *this;
    if (given[Part::julian_day] != 0) return given[Part::julian_day] + julian_epoch_days;
    const auto week = static_cast<int>(given[Part::week]);
    if (has_iso_weeks_ && week != 0)
      return IsoWeekDate{year(), week, static_cast<int>(std::max<int64_t>(given[Part::weekday], 1))}.to_days();
    const int64_t day = given[Part::day] != 0             ? given[Part::day]
                        : given[Part::week_of_month] != 0 ? given[Part::week_of_month] * 7 - 6
                                                          : 1;
    const CivilDate date{year(), static_cast<int>(given[Part::month] != 0 ? given[Part::month] : 1),
                         static_cast<int>(day)};
    const int64_t day_of_year = week != 0 ? week * int64_t{7} - 6 : given[Part::day_of_year];
    if (!date.is_valid()) out_of_range();
    if (day_of_year == 0 || (date.month > 1 && date.day > 1)) return date.to_days();
    if (date.year == 0 && given[Part::before_christ] == 0)
      invalid("cannot calculate day of year without year information");
    if (has_iso_weeks_) return IsoWeekDate{date.year, 1, 1}.to_days() + day_of_year - 1;
    const int64_t days = CivilDate{date.year, 1, 1}.to_days() + day_of_year - 1;
    if (CivilDate::from_days(days).year != date.year) out_of_range();
    return days;
  }

  int64_t micros() const {
    const TemplateReader& given = *this;
    const int64_t seconds = given[Part::seconds_of_day];
    auto either = [&](Part part, int64_t otherwise) { return given[part] != 0 ? given[part] : otherwise; };
    int64_t hour = either(Part::hour, seconds / 3600);
    if (has_twelve_hours_) {
      if (hour < 1 || hour > 12) invalid(fmt::format(R"(hour "{}" is invalid for the 12-hour clock)", hour));
      hour = hour % 12 + 12 * given[Part::afternoon];
    }
    auto below = [&](int64_t value, int64_t end) { return value >= 0 && value < end ? value : (out_of_range(), 0); };
    return below(hour, 24) * micros_per_hour + below(either(Part::minute, seconds / 60 % 60), 60) * micros_per_minute +
           below(either(Part::second, seconds % 60), 60) * micros_per_second +
           static_cast<int64_t>(
               round_micros(below(given[Part::millis] * 1000 + given[Part::micros], micros_per_second), decimals_));
  }

  std::optional<int> offset() const {
    if (zone_sign_ == 0) return std::nullopt;
    const int64_t hours = (*this)[Part::zone_hour];
    const int64_t minutes = (*this)[Part::zone_minute];
    if (hours >= 0 && hours <= 15 && minutes >= 0 && minutes < 60) return zone_sign_ * (hours * 60 + minutes) * 60;
    throw SqlError(sqlstate::invalid_time_zone_offset, R"(time zone displacement out of range: "{}")", text_);
  }

  std::string_view text_;
  Scanner in_;
  std::vector<TemplateItem> items_;
  size_t next_ = 0;
  bool is_exact_ = false;
  int64_t surplus_ =
      0;              // How many more blanks and separators the text has had than the template, since the last field.
  size_t taken_ = 0;  // By the last number.

  std::array<int64_t, static_cast<size_t>(Part::ignored) + 1> parts_{};
  size_t year_digits_ = 0;
  int decimals_ = 6;
  int zone_sign_ = 0;
  bool has_twelve_hours_ = false;
  bool has_iso_weeks_ = false;
  bool has_calendar_ = false;
};

}  // namespace

TemplateReading read_datetime(std::string_view text, std::string_view pattern) {
  return TemplateReader(text, pattern).read();
}

}  // namespace tufa
