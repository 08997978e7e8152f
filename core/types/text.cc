#include "core/types/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/error.h"

namespace tufa {
namespace {

constexpr int32_t malformed = -1;

/// Takes one character off the front, or one byte if that is malformed.
int32_t take_code_point(std::string_view& text) {
  int32_t code_point = malformed;
  auto size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code_point);
  text.remove_prefix(size > 0 ? size : 1);
  return size > 0 ? code_point : malformed;
}

template <class Map>
std::string map_code_points(std::string_view text, Map map) {
  std::string mapped;
  mapped.reserve(text.size());
  while (!text.empty()) {
    std::array<uint8_t, 4> encoded{};
    auto size = utf8proc_encode_char(map(take_code_point(text)), encoded.data());
    mapped.append(encoded.begin(), encoded.begin() + size);
  }
  return mapped;
}

}  // namespace

bool is_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

bool is_valid_text(std::string_view bytes) {
  constexpr uint64_t ones = 0x0101010101010101;
  while (!bytes.empty()) {
    if (uint64_t word = 0; bytes.size() >= sizeof word) {
      std::memcpy(&word, bytes.data(), sizeof word);
      bool plain_ascii = ((word | (word - ones)) & (ones << 7)) == 0;
      if (plain_ascii) {
        bytes.remove_prefix(sizeof word);
        continue;
      }
    }
    if (static_cast<signed char>(bytes.front()) > 0) {
      bytes.remove_prefix(1);
    } else if (take_code_point(bytes) <= 0) {
      return false;
    }
  }
  return true;
}

void check_text(std::string_view bytes) {
  if (is_valid_text(bytes)) return;
  std::string_view bad = bytes;
  while (take_code_point(bytes) > 0) bad = bytes;
  throw SqlError(sqlstate::invalid_byte_sequence, R"(invalid byte sequence for encoding "UTF8": 0x{})",
                 to_hex(bad.substr(0, 1)));
}

size_t character_count(std::string_view text) {
  return text.size() - std::count_if(text.begin(), text.end(), is_utf8_continuation);
}

size_t character_bytes(std::string_view text, size_t characters) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (!is_utf8_continuation(text[i]) && characters-- == 0) return i;
  }
  return text.size();
}

size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    int32_t code_point = take_code_point(text);
    width += code_point == malformed ? 1 : utf8proc_charwidth(code_point);
  }
  return width;
}

std::string to_lower(std::string_view text) { return map_code_points(text, utf8proc_tolower); }

std::string to_upper(std::string_view text) {
  // Unicode's simple mapping, which PostgreSQL follows, leaves ß alone; utf8proc does not.
  return map_code_points(text, [](int32_t c) { return c == U'ß' ? c : utf8proc_toupper(c); });
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex;
  hex.reserve(bytes.size() * 2);
  for (unsigned char byte : bytes) hex.append({digits[byte >> 4], digits[byte & 15]});
  return hex;
}

std::string enquote(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (char c : text) quoted.append(c == quote ? 2 : 1, c);
  return quoted + quote;
}

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  for (char c : text) {
    if (c == '"' || c == '\\' || c == '\n') quoted += '\\';
    quoted += c == '\n' ? "n" : static_cast<uint8_t>(c) < ' ' ? "\\u00" + to_hex({&c, 1}) : std::string(1, c);
  }
  return quoted + '"';
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    std::string_view before = text;
    int32_t code_point = take_code_point(text);
    std::string_view bytes = before.substr(0, before.size() - text.size());
    if (code_point == '\n') {
      shown += "\\n";
    } else if (code_point < ' ' || (code_point >= 0x7f && code_point < 0xa0)) {
      shown += "\\x" + to_hex(bytes);
    } else {
      shown += bytes;
    }
  }
  return shown;
}

}  // namespace tufa
