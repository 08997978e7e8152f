#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <string>
#include <string_view>

#include "core/error.h"

// Numbers and strings as PostgreSQL's protocol lays them out.

namespace tufa {

static_assert(std::endian::native == std::endian::little);

template <class Number>
Number with_bytes_reversed(Number number) {
  if constexpr (sizeof number == 1) {
    return number;
  } else if constexpr (sizeof number == 2) {
    return std::bit_cast<Number>(__builtin_bswap16(std::bit_cast<uint16_t>(number)));
  } else if constexpr (sizeof number == 4) {
    return std::bit_cast<Number>(__builtin_bswap32(std::bit_cast<uint32_t>(number)));
  } else {
    return std::bit_cast<Number>(__builtin_bswap64(std::bit_cast<uint64_t>(number)));
  }
}

/// Takes fields from the front of a message, and throws SQLSTATE 08P01 if it is too short.
class BigEndianReader {
 public:
  explicit BigEndianReader(std::string_view bytes) : rest_(bytes) {}

  template <class Number>
  Number read() {
    Number number{};
    std::memcpy(&number, take(sizeof number).data(), sizeof number);
    return with_bytes_reversed(number);
  }

  /// A string that a zero byte ends.
  std::string_view read_string() {
    std::string_view text = take(rest_.find('\0'));
    take(1);
    return text;
  }

  std::string_view take(size_t count) {
    if (count > rest_.size()) throw_too_short();
    const std::string_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::string_view take_rest() { return take(rest_.size()); }
  bool done() const { return rest_.empty(); }

 private:
  [[noreturn, gnu::noinline]] static void throw_too_short() {
    throw SqlError(sqlstate::protocol_violation, "message ends too early");
  }

  std::string_view rest_;
};

template <class Number>
std::array<char, sizeof(Number)> to_big_endian(Number number) {
  return std::bit_cast<std::array<char, sizeof(Number)>>(with_bytes_reversed(number));
}

template <class Number>
void put_big_endian(std::string& out, Number number) {
  out.append(to_big_endian(number).data(), sizeof number);
}

}  // namespace tufa
