#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/types/numeric.h"
#include "core/types/scanner.h"

// The templates of to_char and to_number, such as 'FM999G990D00', in the C locale.

namespace tufa {

std::string format_number(std::string_view pattern, const Numeric& number);
/// Shows no more than so many significant digits.
std::string format_number(std::string_view pattern, double number, int digits);
Numeric read_number(std::string_view text, std::string_view pattern);

// What templates for dates have too.
/// Takes one character, or all that are in a pair of double quotes.
std::vector<std::string_view> take_plain_text(Scanner& in);
std::string roman_numeral(int number);
std::string ordinal_suffix(std::string_view digits, bool in_upper_case);

}  // namespace tufa
