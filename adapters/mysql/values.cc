#include "adapters/mysql/values.h"

#include <charconv>

#include "adapters/mysql/spatial.h"
#include "core/text_format.h"
#include "core/types/scalar_text.h"

namespace tufa::mysql {
namespace {

/// Takes the digits at the front, and the separator after them.
int take_number(std::string_view& text) {
  uint16_t number = 0;
  const char* end = std::from_chars(text.begin(), text.end(), number).ptr;
  text.remove_prefix(std::min<size_t>(end - text.begin() + 1, text.size()));
  return number;
}

/// From "838:59:59.5", or from nothing.
int64_t micros_of(std::string_view time) {
  int64_t micros = 0;
  for (int64_t unit : {micros_per_hour, micros_per_minute, micros_per_second}) micros += take_number(time) * unit;
  for (int64_t unit = micros_per_second; char digit : time) micros += (digit - '0') * (unit /= 10);
  return micros;
}

// Zero dates, and days that no calendar has, are NULL.
void append_point_in_time(std::string_view text, Vector& out) {
  CivilDate day{take_number(text), take_number(text), take_number(text)};
  if (day.year == 0 || !day.is_valid()) return out.append_null();
  if (out.type() == TypeId::date) return out.append(checked_date(day.to_days()));
  out.append(day.to_days() * micros_per_day + micros_of(text));
}

}  // namespace

void append_value(std::string_view text, Vector& out) {
  switch (out.type()) {
    case TypeId::text:
    case TypeId::varchar: check_text(text); [[fallthrough]];
    case TypeId::bytea: return out.append(text);
    case TypeId::jsonb: check_text(text); return parse_into(out, text, {});
    case TypeId::geometry: return out.append(from_stored_form(text));
    case TypeId::float4: return out.append(static_cast<float>(parse_number<double>(text)));
    case TypeId::date:
    case TypeId::timestamp:
    case TypeId::timestamptz: return append_point_in_time(text, out);
    case TypeId::interval:
      return out.append(Interval{.micros = text.starts_with('-') ? -micros_of(text.substr(1)) : micros_of(text)});
    default: {
      static const Environment utc;
      parse_into(out, text, utc);
    }
  }
}

}  // namespace tufa::mysql
