#include "core/types/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstring>

#include <memory>
#include <utility>
#include "core/error.h"

namespace tufa {
namespace {

constexpr int32_t malformed = -1;

// Unicode's simple mapping, which PostgreSQL follows, leaves ß alone; utf8proc does not.
int32_t upper_case(int32_t c) { return c == U'ß' ? c : utf8proc_toupper(c); }

bool is_alphanumeric(int32_t c) {
  utf8proc_category_t category = utf8proc_category(c);
  return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) || category == UTF8PROC_CATEGORY_ND ||
         category == UTF8PROC_CATEGORY_NL;
}

template <class Map>
std::string map_code_points(std::string_view text, Map map) {
  std::string mapped;
  mapped.reserve(text.size());
  while (!text.empty()) mapped += encode_utf8(map(take_code_point(text)));
  return mapped;
}

}  // namespace

int32_t take_code_point(std::string_view& text) {
  int32_t code_point = malformed;
  auto size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code_point);
  text.remove_prefix(size > 0 ? size : 1);
  return size > 0 ? code_point : malformed;
}

std::string encode_utf8(int32_t code_point) {
  std::array<uint8_t, 4> encoded{};
  return {encoded.begin(), encoded.begin() + utf8proc_encode_char(code_point, encoded.data())};
}

std::vector<std::string_view> characters_of(std::string_view text) {
  std::vector<std::string_view> characters;
  for (; !text.empty(); text.remove_prefix(characters.back().size()))
    characters.push_back(text.substr(0, character_bytes(text, 1)));
  return characters;
}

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

std::string to_upper(std::string_view text) { return map_code_points(text, upper_case); }

std::string to_title(std::string_view text) {
  return map_code_points(text, [in_word = false](int32_t c) mutable {
    return std::exchange(in_word, is_alphanumeric(c)) ? utf8proc_tolower(c) : upper_case(c);
  });
}

std::string normalized(std::string_view text, std::string_view form) {
  const std::string name = to_upper(form);
  if (name != "NFC" && name != "NFD" && name != "NFKC" && name != "NFKD") {
    throw SqlError(sqlstate::invalid_parameter_value, "invalid normalization form: {}", form);
  }
  const int options = UTF8PROC_STABLE | (name.ends_with('C') ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE) |
                      (name[2] == 'K' ? UTF8PROC_COMPAT : 0);
  uint8_t* bytes = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &bytes,
                                 static_cast<utf8proc_option_t>(options));
  if (size < 0) throw std::bad_alloc();
  const std::unique_ptr<uint8_t, void (*)(void*)> owner(bytes, std::free);
  return {bytes, bytes + size};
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
  constexpr std::string_view special = "\"\\\b\f\n\r\t";
  for (char c : text) {
    if (size_t i = special.find(c); i != std::string_view::npos) {
      quoted.append({'\\', R"("\bfnrt)"[i]});
    } else if (static_cast<uint8_t>(c) < ' ') {
      quoted += "\\u00" + to_hex({&c, 1});
    } else {
      quoted += c;
    }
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
