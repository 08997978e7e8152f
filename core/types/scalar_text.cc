#include "core/types/scalar_text.h"

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/error.h"
#include "core/native.h"
#include "core/types/scanner.h"

namespace tufa {
namespace {

/// Whether the decimal is exactly halfway between `value` and a neighbour. It then reads back as `value` only by
/// the rule for ties, and PostgreSQL prints more digits.
template <class Float>
bool is_tie(std::string_view decimal, Float value) {
  if (std::abs(value) < std::ldexp(Float{1}, std::numeric_limits<Float>::digits)) return false;
  Numeric twice = Numeric::parse(decimal) * Numeric(2);
  auto exact = [](Float whole) { return Numeric::parse(fmt::format("{:.0f}", whole)); };
  return twice == exact(value) + exact(std::nextafter(value, Float{0})) ||
         twice == exact(value) + exact(std::nextafter(value, value * 2));
}

template <class Float>
void append_shortest(std::string& out, Float value) {
  if (!std::isfinite(value)) {
    out += std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity";
    return;
  }
  constexpr Float first_scientific = std::same_as<Float, float> ? 1e6 : 1e15;
  bool fixed = value == 0 || (std::abs(value) >= Float{1e-4} && std::abs(value) < first_scientific);
  std::array<char, 40> buffer{};
  auto format = fixed ? std::chars_format::fixed : std::chars_format::scientific;
  std::string_view text(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value, format).ptr);
  while (is_tie(text, value)) {
    size_t digits = text.find('e') - (value < 0 ? 1 : 0);
    int decimals = digits == 1 ? 1 : static_cast<int>(digits) - 1;
    text = {buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value, format, decimals).ptr};
  }
  out += text;
}

}  // namespace

bool parse_bool(std::string_view text) {
  std::string word = to_lower(trim_space(text));
  auto abbreviates = [&](std::string_view full) { return !word.empty() && word != "o" && full.starts_with(word); };
  if (abbreviates("true") || abbreviates("yes") || abbreviates("on") || word == "1") return true;
  if (abbreviates("false") || abbreviates("no") || abbreviates("off") || word == "0") return false;
  throw invalid_input("boolean", text);
}

template <class Number>
Number parse_number(std::string_view text) {
  std::string_view number = trim_space(text);
  if (number.starts_with('+') && !number.starts_with("+-")) number.remove_prefix(1);
  Number value{};
  auto [end, error] = std::from_chars(number.begin(), number.end(), value);
  if (error == std::errc{} && end == number.end()) [[likely]]
    return value;
  std::string_view type = info(type_of<Number>).sql_name;
  if (error != std::errc::result_out_of_range) throw invalid_input(type, text);
  throw SqlError(sqlstate::numeric_out_of_range, R"({}"{}" is out of range for type {})",
                 std::integral<Number> ? "value " : "", text, type);
}

template int16_t parse_number(std::string_view);
template int32_t parse_number(std::string_view);
template int64_t parse_number(std::string_view);
template float parse_number(std::string_view);
template double parse_number(std::string_view);

std::string parse_hex(std::string_view text) {
  std::string bytes;
  Scanner in(text);
  auto nibble = [&] {
    if (in.done()) throw SqlError(sqlstate::invalid_parameter_value, "invalid hexadecimal data: odd number of digits");
    std::string_view digit = in.take(character_bytes(in.rest(), 1));
    int value = 0;
    if (std::from_chars(digit.begin(), digit.end(), value, 16).ec != std::errc{}) {
      throw SqlError(sqlstate::invalid_parameter_value, R"(invalid hexadecimal digit: "{}")", digit);
    }
    return value;
  };
  for (in.take_while(is_space); !in.done(); in.take_while(is_space)) {
    int high = nibble();
    bytes += static_cast<char>(high << 4 | nibble());
  }
  return bytes;
}

std::string parse_uuid(std::string_view text) {
  Scanner in(text);
  const bool has_braces = in.skip('{');
  std::string uuid;
  for (int group = 0; group < 8; ++group) {
    if (group > 0) in.skip('-');
    std::string_view digits = in.take(4);
    if (digits.size() < 4 || digits.find_first_not_of("0123456789abcdefABCDEF") != std::string_view::npos)
      throw invalid_input("uuid", text);
    uuid += (group >= 2 && group <= 5 ? "-" : "") + to_lower(digits);
  }
  if (in.rest() != (has_braces ? "}" : "")) throw invalid_input("uuid", text);
  return uuid;
}

std::string parse_bytea(std::string_view text) {
  if (text.starts_with("\\x")) return parse_hex(text.substr(2));
  std::string bytes;
  for (Scanner in(text); !in.done();) {
    if (!in.skip('\\') || in.peek() == '\\') {
      bytes += in.take(1);
      continue;
    }
    std::string_view octal = in.take(3);
    uint8_t byte = 0;
    auto [end, error] = std::from_chars(octal.begin(), octal.end(), byte, 8);
    if (error != std::errc{} || end - octal.begin() != 3) {
      throw SqlError(sqlstate::invalid_text_representation, "invalid input syntax for type bytea");
    }
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

void append_integer(std::string& out, int64_t value) {
  std::array<char, 20> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr - digits.data());
}

void append_float(std::string& out, float value) { append_shortest(out, value); }
void append_float(std::string& out, double value) { append_shortest(out, value); }

}  // namespace tufa
