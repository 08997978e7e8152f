#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <string_view>

#include "core/error.h"

// Numbers and strings as PostgreSQL's protocol lays them out.

namespace tufa {

static_assert(std::endian::native == std::endian::little);

/// Takes fields from the front of a message, and throws SQLSTATE 08P01 if it is too short.
class BigEndianReader {
 public:
  explicit BigEndianReader(std::string_view bytes) : rest_(bytes) {}

  template <class Number>
  Number read() {
    std::array<char, sizeof(Number)> bytes{};
    std::ranges::reverse_copy(take(bytes.size()), bytes.begin());
    return std::bit_cast<Number>(bytes);
  }

  /// A string that a zero byte ends.
  std::string_view read_string() {
    std::string_view text = take(rest_.find('\0'));
    take(1);
    return text;
  }

  std::string_view take(size_t count) {
    if (count > rest_.size()) throw SqlError(sqlstate::protocol_violation, "message ends too early");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  std::string_view take_rest() { return take(rest_.size()); }
  bool done() const { return rest_.empty(); }

 private:
  std::string_view rest_;
};

template <class Number>
std::array<char, sizeof(Number)> to_big_endian(Number number) {
  auto bytes = std::bit_cast<std::array<char, sizeof(Number)>>(number);
  std::ranges::reverse(bytes);
  return bytes;
}

template <class Number>
void put_big_endian(std::string& out, Number number) {
  out.append(to_big_endian(number).data(), sizeof number);
}

}  // namespace tufa
