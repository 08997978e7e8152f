#include "core/types/time_unit.h"

#include <fmt/core.h>

#include <array>

#include "core/types/datetime.h"

namespace tufa {
namespace {

constexpr size_t significant_letters = 10;

struct Unit {
  std::string_view spellings;  // Each between blanks.
  UnitLength length;
};

constexpr auto units = std::to_array<Unit>({
    {" microsecon us usec usecs usecond useconds ", {.micros = 1}},
    {" millisecon ms msec msecs msecond mseconds ", {.micros = 1000}},
    {" second seconds s sec secs ", {.micros = micros_per_second}},
    {" minute minutes m min mins ", {.micros = micros_per_minute}},
    {" hour hours h hr hrs ", {.micros = micros_per_hour}},
    {" day days d ", {.days = 1}},
    {" week weeks w ", {.days = 7}},
    {" month months mon mons ", {.months = 1}},
    {" quarter qtr ", {.months = 3}},
    {" year years y yr yrs ", {.months = 12}},
    {" decade decades dec decs ", {.months = 120}},
    {" century centuries c cent ", {.months = 1200}},
    {" millennium millennia mil mils ", {.months = 12000}},
    {" dow "},
    {" isodow "},
    {" doy "},
    {" isoyear "},
    {" julian j jd "},
    {" epoch "},
    {" timezone "},
    {" timezone_h "},
    {" timezone_m "},
});

}  // namespace

std::optional<TimeUnit> time_unit_named(std::string_view name) {
  const std::string word = fmt::format(" {} ", name.substr(0, significant_letters));
  for (size_t i = 0; i < units.size() && name.find(' ') == std::string_view::npos; ++i) {
    if (units[i].spellings.find(word) != std::string_view::npos) return static_cast<TimeUnit>(i);
  }
  return std::nullopt;
}

UnitLength length_of(TimeUnit unit) { return units.at(static_cast<size_t>(unit)).length; }

}  // namespace tufa
