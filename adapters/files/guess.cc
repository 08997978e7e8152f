#include "adapters/files/guess.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <charconv>

#include "adapters/files/json_records.h"
#include "adapters/files/numbers.h"
#include "core/lists.h"
#include "core/types/text.h"

namespace tufa::files {
namespace {

using enum Cell::Kind;

bool is_bigint(std::string_view digits) {
  int64_t number = 0;
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), number);
  return failure == std::errc() && end == digits.end();
}

}  // namespace

Spelling Spelling::from(const Settings& settings) {
  Spelling spelling{settings.decimal_mark != ',', settings.decimal_mark != '.'};
  spelling.is_order_declared = settings.date_order.has_value();
  if (settings.date_order) spelling.orders.reset().set(static_cast<size_t>(*settings.date_order));
  return spelling;
}

void Guess::add(Cell cell) {
  if (cell.kind == json_array && !is_element_) {
    if (elements_.empty()) {
      elements_.push_back(Guess(*this));
      elements_[0].is_element_ = true;
    }
    try {
      return for_each_element(cell.text(), [&](Cell element) { elements_[0].add(element); });
    } catch (const SqlError&) {
      has_objects_ = true;  // A read of the column will say what is wrong.
    }
  }
  has_objects_ |= cell.is_nested();
  if (cell.kind == null || cell.is_nested()) return;
  has_scalars_ = true;
  const std::string_view text = cell.kind == quoted ? trim_space(cell.text()) : cell.text();
  if (text.empty() && cell.kind == quoted) return;
  const bool is_text = cell.kind <= json_string;
  may_be_boolean_ = may_be_boolean_ && cell.kind != json_string &&
                    (equals_ignoring_case(text, "true") || equals_ignoring_case(text, "false"));
  may_be_number_ = may_be_number_ && cell.kind != json_string && fits_number(cell, text);
  may_be_date_ = may_be_date_ && is_text && fits_date(cell, text);
  // With no seconds it may as well be a score, or minutes and seconds.
  may_be_time_ = may_be_time_ && is_text && std::ranges::count(text, ':') == 2 && read_time_of_day(text);
}

bool Guess::fits_number(Cell cell, std::string_view text) {
  may_count_days_ = may_count_days_ && !cell.is_of_json() && SpeltDate::from_serial(text, true);
  if (is_bigint(text) && (text == "0" || text[text[0] == '-' ? 1 : 0] != '0')) return has_digits_ = true;
  auto fits = [&](char mark, bool& is_whole) {
    const std::optional<SpeltNumber> number = SpeltNumber::read(text, mark);
    if (!number || number->may_be_code) return false;
    has_digits_ |= !number->may_be_text || cell.is_of_json();
    is_whole = is_whole && number->is_whole && is_bigint(number->plain);
    return true;
  };
  if (cell.is_of_json()) return fits('.', is_whole_with_point_) && fits('.', is_whole_with_comma_);
  spelling_.may_have_decimal_point = spelling_.may_have_decimal_point && fits('.', is_whole_with_point_);
  spelling_.may_have_decimal_comma = spelling_.may_have_decimal_comma && fits(',', is_whole_with_comma_);
  return spelling_.may_have_decimal_point || spelling_.may_have_decimal_comma;
}

bool Guess::fits_date(Cell cell, std::string_view text) {
  const bool may_be_version =
      cell.is_of_json() && text.size() < std::string_view("01.01.2024").size() && contains(text, '.');
  if (may_be_version && !spelling_.is_order_declared) return false;
  const std::optional<SpeltDate> date = SpeltDate::read(text);
  if (!date || (date->has_doubtful_century && !spelling_.is_order_declared)) return false;
  auto orders = spelling_.orders;
  for (size_t i = 0; i < orders.size(); ++i) {
    const bool is_unusual = date->has_dots && !spelling_.is_order_declared && date_orders[i] != DateOrder::dmy;
    if (!date->days[i] || is_unusual) orders.reset(i);
  }
  if (orders.none()) return false;
  spelling_.orders = orders;
  has_times_ |= date->micros.has_value();
  return std::exchange(has_zones_, date->offset.has_value()) != !date->offset.has_value();
}

TypeId Guess::type() const {
  if (has_objects_ || (!elements_.empty() && has_scalars_)) return TypeId::jsonb;
  if (!elements_.empty()) return array_of(elements_[0].type());
  if (may_be_boolean_) return may_be_number_ ? TypeId::unknown : TypeId::boolean;
  if (is_number()) {
    const bool is_whole = (is_whole_with_point_ || !spelling_.may_have_decimal_point) &&
                          (is_whole_with_comma_ || !spelling_.may_have_decimal_comma);
    return is_whole ? TypeId::int8 : TypeId::numeric;
  }
  if (may_be_date_) return has_zones_ == true ? TypeId::timestamptz : has_times_ ? TypeId::timestamp : TypeId::date;
  return may_be_time_ ? TypeId::time : TypeId::text;
}

void Guess::heed_name(std::string_view name) {
  constexpr std::array<std::string_view, 14> words{"at",       "birthday",  "born",    "created", "date",
                                                   "datetime", "datum",     "day",     "dob",     "fecha",
                                                   "jour",     "timestamp", "updated", "on"};
  const std::vector<std::string> parts = absl::StrSplit(to_lower(name), absl::ByAnyChar(" _-.()"), absl::SkipEmpty());
  if (!is_number() || !may_count_days_ || parts.empty() || contains(parts, "per")) return;
  spelling_.may_count_days = contains(words, parts.back()) || parts[0] == "date" || parts[0] == "fecha" ||
                             parts.back().ends_with("datum") || name.ends_with("Date") || name.ends_with("At");
}

// Semicolons are what programs use where a comma is the decimal mark. Among commas, "1,2" may be a list.
void Guess::settle(std::span<Guess> columns, std::optional<char> delimiter, const Settings& settings) {
  bool has_points = false;
  bool has_commas = false;
  auto orders = Spelling::from(settings).orders;
  for (const Guess& column : columns) {
    has_points |= column.is_number() && !column.spelling_.may_have_decimal_comma;
    has_commas |= column.is_number() && !column.spelling_.may_have_decimal_point;
    if (column.may_be_date_) orders &= column.spelling_.orders;
  }
  for (Guess& column : columns) {
    Spelling& spelling = column.spelling_;
    if (!column.may_be_date_ || orders.any()) spelling.orders = orders.any() ? orders : Spelling::from(settings).orders;
    if (!column.may_be_number_) spelling.may_have_decimal_point = spelling.may_have_decimal_comma = true;
    if (settings.decimal_mark) {
      spelling.may_have_decimal_point = settings.decimal_mark == '.';
      spelling.may_have_decimal_comma = settings.decimal_mark == ',';
    } else if (!spelling.may_have_decimal_point) {
      if (delimiter == ',' && has_points) column.may_be_number_ = false;
    } else if (spelling.may_have_decimal_comma) {
      if (has_points && (!has_commas || delimiter == ',')) spelling.may_have_decimal_comma = false;
      if (has_commas && !has_points && delimiter != ',') spelling.may_have_decimal_point = false;
      spelling.trusts_points = !has_commas && delimiter != ';';
    }
  }
}

TypeId common_type(TypeId a, TypeId b) {
  if (a > b) std::swap(a, b);
  if (a == b || a == TypeId::unknown) return b;
  if (is_array(a)) return array_of(common_type(element_of(a), element_of(b)));
  if (b == TypeId::jsonb || is_array(b)) return TypeId::jsonb;
  const bool widens = (a == TypeId::int8 && b == TypeId::numeric) || (a == TypeId::date && b == TypeId::timestamp);
  return widens ? b : TypeId::text;
}

}  // namespace tufa::files
