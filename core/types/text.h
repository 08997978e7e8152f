#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tufa {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }
constexpr bool is_letter(char c) { return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z'; }
constexpr bool is_utf8_continuation(char c) { return (static_cast<unsigned char>(c) & 0xc0) == 0x80; }

constexpr std::string_view trim_space(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

constexpr std::string_view trim_padding(std::string_view text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

/// Ignores the case of ASCII letters only.
constexpr bool equals_ignoring_case(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  for (size_t i = 0; i < a.size(); ++i) {
    if (ascii_lower(a[i]) != ascii_lower(b[i])) return false;
  }
  return true;
}

bool is_ascii(std::string_view text);
/// Whether the bytes can be a text value: well-formed UTF-8 with no NUL.
bool is_valid_text(std::string_view bytes);
/// Throws SQLSTATE 22021 unless `is_valid_text`.
void check_text(std::string_view bytes);

size_t character_count(std::string_view text);
/// The bytes that the first `characters` take, or all of them if there are fewer.
size_t character_bytes(std::string_view text, size_t characters);
/// How many cells of a terminal the text fills.
size_t display_width(std::string_view text);

std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
/// Each word with a capital, and the rest of it in lower case.
std::string to_title(std::string_view text);
/// `form` is NFC, NFD, NFKC or NFKD.
std::string normalized(std::string_view text, std::string_view form);
/// Takes the first character off, or one byte if that is malformed, for which it gives -1.
int32_t take_code_point(std::string_view& text);
std::string encode_utf8(int32_t code_point);
std::vector<std::string_view> characters_of(std::string_view text);
std::string to_hex(std::string_view bytes);

/// Between two `quote`s, with each one inside doubled.
std::string enquote(std::string_view text, char quote);
std::string json_string(std::string_view text);
/// With control characters and malformed bytes escaped, so that it stays on one line of a log or a plan.
std::string printable(std::string_view text);

}  // namespace tufa
