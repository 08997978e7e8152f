#include "core/types/datetime_template.h"

#include "core/error.h"
#include "core/types/number_template.h"
#include "core/types/scanner.h"

namespace tufa {
namespace {

// Each comes before any that it starts with.
constexpr auto keywords = std::to_array<std::string_view>({
    "A.D.", "A.M.", "AD",  "AM",  "B.C.",  "BC",   "CC",   "DAY",   "DDD",  "DD",  "DY", "D",    "FF1",   "FF2",
    "FF3",  "FF4",  "FF5", "FF6", "FX",    "HH24", "HH12", "HH",    "IDDD", "ID",  "IW", "IYYY", "IYY",   "IY",
    "I",    "J",    "MI",  "MM",  "MONTH", "MON",  "MS",   "OF",    "P.M.", "PM",  "Q",  "RM",   "SSSSS", "SSSS",
    "SS",   "TZH",  "TZM", "TZ",  "US",    "WW",   "W",    "Y,YYY", "YYYY", "YYY", "YY", "Y",
});

/// Names may also be written with one capital.
std::string_view take_keyword(Scanner& in, std::span<const std::string_view> choices) {
  for (std::string_view keyword : choices) {
    const std::string_view next = in.rest().substr(0, keyword.size());
    if (!equals_ignoring_case(next, keyword)) continue;
    const bool is_name = keyword == "DAY" || keyword == "DY" || keyword.starts_with("MON");
    if (next == keyword || next == to_lower(keyword) || (is_name && next == to_title(keyword)))
      return in.take(next.size());
  }
  return {};
}

/// An interval has no calendar, and its parts may be negative or past their usual ends.
struct Parts {
  CivilTime time;
  bool is_interval = false;
  int offset = 0;
  std::string_view abbreviation;
};

struct PaddedNumber {
  int64_t value;
  int width;
};

int64_t power_of_ten(size_t exponent) { return exponent == 0 ? 1 : 10 * power_of_ten(exponent - 1); }

std::optional<PaddedNumber> clock_number(std::string_view keyword, int64_t micros) {
  const int64_t hour = micros / micros_per_hour;
  if (keyword == "HH24") return {{hour, 2}};
  if (keyword.starts_with("HH")) return {{hour % 12 == 0 ? 12 : hour % 12, 2}};
  if (keyword == "MI") return {{micros / micros_per_minute % 60, 2}};
  if (keyword == "SS") return {{micros / micros_per_second % 60, 2}};
  if (keyword.starts_with("SSSS")) return {{micros / micros_per_second, 0}};
  return std::nullopt;
}

std::optional<PaddedNumber> calendar_number(std::string_view keyword, const Parts& parts) {
  const CivilTime& time = parts.time;
  const IsoWeekDate iso = IsoWeekDate::from_days(time.days);
  const int64_t day_of_year = parts.is_interval ? (time.year * 12 + time.month) * days_per_month + time.day
                                                : time.days - CivilDate{time.year, 1, 1}.to_days() + 1;
  if (keyword == "MM") return {{time.month, 2}};
  if (keyword == "DD") return {{time.day, 2}};
  if (keyword == "DDD") return {{day_of_year, 3}};
  if (keyword == "D") return {{day_of_week(time.days) + 1, 1}};
  if (keyword == "W") return {{(int64_t{time.day} - 1) / 7 + 1, 1}};
  if (keyword == "WW") return {{(day_of_year - 1) / 7 + 1, 2}};
  if (keyword == "Q") return {{(time.month - 1) / 3 + 1, 1}};
  if (keyword == "J") return {{time.days - julian_epoch_days, 0}};
  if (keyword == "ID") return {{iso.day, 1}};
  if (keyword == "IW") return {{iso.week, 2}};
  if (keyword == "IDDD") return {{(iso.week - 1) * 7 + iso.day, 3}};
  if (keyword == "CC")
    return {{parts.is_interval ? time.year / 100 : time.year > 0 ? (time.year + 99) / 100 : time.year / 100 - 1, 2}};
  if (keyword[0] != 'Y' && keyword[0] != 'I') return std::nullopt;
  int64_t year = keyword[0] == 'I' ? iso.year : time.year;
  if (year <= 0 && !parts.is_interval) year = 1 - year;
  return {{keyword.size() < 4 ? year % power_of_ten(keyword.size()) : year, static_cast<int>(keyword.size())}};
}

std::string name_for(const TemplateItem& item, const Parts& parts) {
  const std::string& keyword = item.keyword;
  const int month = parts.time.month;
  auto padded = [&](std::string_view name, int width) {
    return fmt::format("{:<{}}", name, item.is_unpadded ? 1 : width);
  };
  if (keyword == "MONTH") return padded(month_names.at(month - 1), 9);
  if (keyword == "MON") return std::string(month_names.at(month - 1).substr(0, 3));
  if (keyword == "DAY") return padded(day_names.at(day_of_week(parts.time.days)), 9);
  if (keyword == "DY") return std::string(day_names.at(day_of_week(parts.time.days)).substr(0, 3));
  if (keyword == "RM")
    return month == 0 && parts.time.year == 0 ? ""
                                              : padded(roman_numeral(month > 0             ? month
                                                                     : month < 0           ? 13 + month
                                                                     : parts.time.year > 0 ? 12
                                                                                           : 1),
                                                       4);
  if (keyword == "TZ") return std::string(parts.abbreviation);
  if (keyword == "TZH") return format_offset(parts.offset).substr(0, 3);
  if (keyword == "TZM") return fmt::format("{:02}", std::abs(parts.offset) / 60 % 60);
  if (keyword == "OF")
    return format_offset(parts.offset)
        .substr(0, 6)
        .erase(1, item.is_unpadded && std::abs(parts.offset) < 36000 ? 1 : 0);
  const bool is_afternoon = parts.time.micros / micros_per_hour % 24 >= 12;
  const std::string_view letters = keyword.find('M') != std::string::npos ? (is_afternoon ? "PM" : "AM")
                                   : parts.time.year > 0                  ? "AD"
                                                                          : "BC";
  return keyword.size() == 2 ? std::string(letters) : fmt::format("{}.{}.", letters[0], letters[1]);
}

std::string format_item(const TemplateItem& item, const Parts& parts) {
  const std::string& keyword = item.keyword;
  if (keyword.empty()) return std::string(item.text);
  if (keyword == "FX" || (keyword == "Q" && parts.time.month == 0)) return "";
  constexpr std::string_view need_a_date =
      " A.D. AD B.C. BC D DAY DY ID IDDD IW IYYY IYY IY I J MON MONTH OF TZ TZH TZM ";
  if (parts.is_interval && need_a_date.find(" " + keyword + " ") != std::string_view::npos) {
    throw SqlError(sqlstate::invalid_datetime_format, "invalid format specification for an interval value")
        .with_hint("Intervals are not tied to specific calendar dates.");
  }
  std::string digits;
  if (const int decimals = keyword == "MS"             ? 3
                           : keyword == "US"           ? 6
                           : keyword.starts_with("FF") ? keyword[2] - '0'
                                                       : 0;
      decimals > 0) {
    digits = fmt::format("{:0{}}", parts.time.micros % micros_per_second / power_of_ten(6 - decimals), decimals);
  } else if (auto clock = clock_number(keyword, parts.time.micros);
             auto number = clock ? clock : calendar_number(keyword, parts)) {
    const bool is_negative = number->value < 0 || (keyword[0] == 'H' && parts.time.micros <= -micros_per_hour);
    const int width = number->width + (is_negative && !keyword.starts_with("DD") ? 1 : 0);
    digits = keyword == "Y,YYY" ? fmt::format("{},{:03}", number->value / 1000, number->value % 1000)
                                : fmt::format("{:0{}}", number->value, item.is_unpadded ? 1 : std::max(width, 1));
  } else {
    const std::string name = name_for(item, parts);
    return item.text == keyword ? to_upper(name) : item.text[0] == keyword[0] ? name : to_lower(name);
  }
  return item.ordinal.empty() ? digits : digits + ordinal_suffix(digits, item.ordinal == "TH");
}

std::string format_parts(std::string_view pattern, const Parts& parts) {
  std::string text;
  for (const TemplateItem& item : parse_datetime_template(pattern)) text += format_item(item, parts);
  return text;
}

}  // namespace

std::vector<TemplateItem> parse_datetime_template(std::string_view pattern) {
  std::vector<TemplateItem> items;
  for (Scanner in(pattern); !in.done();) {
    // TM asks for the locale's names, which are English and unpadded.
    const std::string_view prefix = take_keyword(in, std::array<std::string_view, 2>{"FM", "TM"});
    if (const std::string_view written = take_keyword(in, keywords); !written.empty()) {
      const bool is_name = equals_ignoring_case(written, "month") || equals_ignoring_case(written, "day");
      items.push_back({to_upper(written), written, is_name ? !prefix.empty() : equals_ignoring_case(prefix, "FM"),
                       take_keyword(in, std::array<std::string_view, 1>{"TH"})});
    } else {
      for (std::string_view character : take_plain_text(in)) items.push_back({.text = character});
    }
  }
  return items;
}

std::string format_datetime(std::string_view pattern, const CivilTime& time, int offset,
                            std::string_view abbreviation) {
  return format_parts(pattern, {time, false, offset, abbreviation});
}

std::string format_interval(std::string_view pattern, Interval span) {
  return format_parts(pattern, {{{span.months / 12, span.months % 12, span.days}, 0, span.micros}, true});
}

}  // namespace tufa
