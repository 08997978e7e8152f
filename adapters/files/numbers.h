#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tufa::files {

/// A number as people write it: 1,234.50, 1.234,5, 1 234, (3.00), 3.00-, 1.5E+03, NaN.
struct SpeltNumber {
  /// Nothing if it is not one, given the mark before its decimals.
  static std::optional<SpeltNumber> read(std::string_view text, char decimal_mark);

  std::string plain;  // As SQL would have it.
  bool is_whole = true;
  bool may_be_text = false;  // NaN, an infinity or an IP address: a number only among others.
  bool may_be_code = false;  // It has a leading zero, or looks like a phone number.
};

}  // namespace tufa::files
