#include "adapters/files/numbers.h"

#include <algorithm>
#include <array>

#include "core/types/scanner.h"

namespace tufa::files {
namespace {

bool skip_text(Scanner& in, std::string_view text) {
  return in.rest().starts_with(text) && !in.take(text.size()).empty();
}

/// Returns false if the groups are uneven. India has twos before the last three.
bool take_groups(Scanner& in, char decimal_mark, std::string& digits) {
  const std::array<std::string_view, 6> marks{decimal_mark == '.' ? "," : ".", "\u00a0", "\u202f", "\u2009", "'", "’"};
  const size_t first_digits = digits.size();
  // A plain blank also parts the digits of phone numbers and codes, so it counts only with decimals.
  const bool has_blanks = in.peek() == ' ' && in.rest().find(decimal_mark) != std::string_view::npos;
  std::string_view mark = has_blanks ? " " : "";
  for (const std::string_view each : marks) mark = in.rest().starts_with(each) ? each : mark;
  if (mark.empty()) return true;
  if (first_digits == 0 || first_digits > 3 || digits[0] == '0') return false;
  size_t last_group = 0;
  while (skip_text(in, mark)) {
    if (last_group != 0 && last_group != 3 && (last_group != 2 || mark != ",")) return false;
    const std::string_view group = in.digits();
    if (last_group = group.size(); last_group == 0) return false;
    digits += group;
  }
  return last_group == 3;
}

bool take_exponent(Scanner& in, SpeltNumber& number) {
  if (!in.skip('e') && !in.skip('E')) return true;
  number.plain += in.sign() < 0 ? "e-" : "e";
  const std::string_view digits = in.digits();
  number.plain += digits;
  number.is_whole = false;
  return !digits.empty() && digits.size() <= 3;
}

}  // namespace

std::optional<SpeltNumber> SpeltNumber::read(std::string_view text, char decimal_mark) {
  constexpr size_t phone_digits = 7;
  const bool has_brackets = text.size() > 2 && text.starts_with('(') && text.ends_with(')');
  const bool is_negated = has_brackets || text.ends_with('-');
  if (is_negated) text = has_brackets ? text.substr(1, text.size() - 2) : text.substr(0, text.size() - 1);
  Scanner in(text);
  const bool is_negative = is_negated || in.skip('-') || skip_text(in, "−");
  const bool has_plus = !is_negative && in.skip('+');
  const std::string sign = is_negative ? "-" : "";
  auto is = [&](std::string_view word) { return !is_negated && equals_ignoring_case(in.rest(), word); };
  if (is("inf") || is("infinity")) return SpeltNumber{sign + "Infinity", false, true};
  if (is("nan") && !is_negative) return SpeltNumber{"NaN", false, true};

  std::string digits(in.digits());
  if (!take_groups(in, decimal_mark, digits)) return std::nullopt;
  SpeltNumber number{sign + digits};
  if (in.skip(decimal_mark)) {
    const std::string_view decimals = in.digits();
    if (decimals.empty()) return std::nullopt;
    number.plain.append(".").append(decimals);
    number.is_whole = false;
  } else if (digits.empty()) {
    return std::nullopt;
  }
  if (!take_exponent(in, number) || !in.done()) return std::nullopt;
  number.may_be_text = number.is_whole && std::ranges::count(text, '.') == 3;
  number.may_be_code =
      (digits.size() > 1 && digits[0] == '0') || (has_plus && number.is_whole && digits.size() >= phone_digits);
  return number;
}

}  // namespace tufa::files
