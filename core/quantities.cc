#include "core/quantities.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include "core/types/text.h"

namespace tufa {
namespace {

struct Unit {
  std::string_view name;
  double size;
};

constexpr std::array<Unit, 5> byte_units{{{"TB", 0x1p40}, {"GB", 0x1p30}, {"MB", 0x1p20}, {"kB", 0x1p10}, {"B", 1}}};
constexpr std::array<Unit, 6> time_units{
    {{"d", 86'400'000}, {"h", 3'600'000}, {"min", 60'000}, {"s", 1000}, {"ms", 1}, {"us", 0.001}}};

std::optional<int64_t> parse_amount(std::string_view text, std::span<const Unit> units, std::string_view bare_unit,
                                    double most) {
  text = trim_space(text);
  double number = 0;
  auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  std::string_view name = end == text.end() ? bare_unit : trim_space({end, text.end()});
  for (const Unit& unit : units) {
    double amount = number * unit.size;
    if (failure == std::errc() && equals_ignoring_case(unit.name, name) && amount >= 0 && amount <= most)
      return std::llround(amount);
  }
  return std::nullopt;
}

}  // namespace

std::optional<size_t> parse_bytes(std::string_view text) { return parse_amount(text, byte_units, "", 0x1p60); }

std::optional<std::chrono::milliseconds> parse_duration(std::string_view text, std::string_view bare_unit) {
  std::optional<int64_t> count = parse_amount(text, time_units, bare_unit, std::numeric_limits<int32_t>::max());
  return count ? std::optional(std::chrono::milliseconds(*count)) : std::nullopt;
}

std::string format_duration(std::chrono::milliseconds duration) {
  for (const Unit& unit : time_units) {
    auto size = static_cast<int64_t>(unit.size);
    if (duration.count() >= size && size > 0 && duration.count() % size == 0)
      return fmt::format("{}{}", duration.count() / size, unit.name);
  }
  return "0";
}

}  // namespace tufa
