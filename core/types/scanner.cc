#include "core/types/scanner.h"

#include <charconv>

namespace tufa {

double Scanner::parse_fraction(std::string_view text) {
  double value = 0;
  std::from_chars(text.begin(), text.end(), value);
  return value;
}

}  // namespace tufa
