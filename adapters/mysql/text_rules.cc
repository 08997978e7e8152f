#include "adapters/mysql/text_rules.h"

#include "core/lists.h"
#include "core/types/text.h"

namespace tufa::mysql {
namespace {

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) { return contains(names, name); }

// MySQL's latin1 is Windows-1252, with control characters in the five gaps.
bool is_latin1(int32_t character) {
  constexpr std::u32string_view past_ascii = U"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";
  return character < 0x80 || (character >= 0xa0 && character <= 0xff) ||
         contains(past_ascii, static_cast<char32_t>(character));
}

std::string literal_prefix(std::string_view pattern) {
  std::string prefix;
  for (size_t i = 0; i < pattern.size() && pattern[i] != '%' && pattern[i] != '_'; ++i) {
    if (pattern[i] == '\\' && i + 1 < pattern.size()) ++i;
    prefix += pattern[i];
  }
  return prefix;
}

/// With the last letter or digit that has a neighbour in that direction replaced by it, and what follows cut off.
std::string stepped(std::string prefix, int direction) {
  auto has_neighbour = [&](char c) {
    const auto next = static_cast<char>(c + direction);
    return (is_letter(c) && is_letter(next)) || (is_digit(c) && is_digit(next));
  };
  while (!prefix.empty() && !has_neighbour(prefix.back())) prefix.pop_back();
  if (!prefix.empty()) prefix.back() = static_cast<char>(prefix.back() + direction);
  return prefix;
}

std::optional<PrefixRange> binary_range(const std::string& prefix, bool pads) {
  constexpr int32_t before_surrogates = 0xd7ff;
  constexpr int32_t last_code_point = 0x10ffff;
  std::string_view last = characters_of(prefix).back();
  std::string high = prefix.substr(0, prefix.size() - last.size());
  const int32_t character = take_code_point(last);
  if (character == before_surrogates || character == last_code_point) return std::nullopt;
  // Padded with blanks, the prefix itself would come after one that goes on with a tab.
  return PrefixRange{pads ? prefix + '\0' : prefix, high + encode_utf8(character + 1)};
}

}  // namespace

std::optional<bool> can_hold(std::string_view character_set, std::string_view text) {
  auto all = [&](auto allowed) {
    for (std::string_view rest = text; !rest.empty();) {
      if (!allowed(take_code_point(rest))) return false;
    }
    return true;
  };
  if (is_one_of(character_set, {"utf8mb4", "utf16", "utf16le", "utf32"})) return true;
  if (is_one_of(character_set, {"utf8mb3", "utf8", "ucs2"}))
    return all([](int32_t character) { return character <= 0xffff; });
  if (character_set == "latin1") return all(is_latin1);
  if (character_set == "ascii") return is_ascii(text);
  return is_ascii(text) && !is_one_of(character_set, {"swe7", "sjis"}) ? std::optional(true) : std::nullopt;
}

bool like_range_is_safe(std::string_view collation) {
  return is_one_of(collation, {"utf8mb4_general_ci", "utf8mb3_general_ci", "latin1_swedish_ci", "utf8mb4_0900_bin"});
}

std::optional<PrefixRange> prefix_range(std::string_view collation, std::string_view pattern) {
  std::string prefix = literal_prefix(pattern);
  if (prefix.empty()) return std::nullopt;
  if (is_one_of(collation, {"utf8mb4_bin", "utf8mb4_nopad_bin"}))
    return binary_range(prefix, collation == "utf8mb4_bin");

  // Unicode's order for no language in particular has the letters and the digits as ASCII does, whatever follows them.
  const bool pads = is_one_of(
      collation, {"utf8mb4_unicode_ci", "utf8mb3_unicode_ci", "utf8mb4_unicode_520_ci", "utf8mb4_uca1400_ai_ci"});
  if (!pads && !is_one_of(collation, {"utf8mb4_0900_ai_ci", "utf8mb4_0900_as_ci", "utf8mb4_0900_as_cs"}))
    return std::nullopt;
  prefix.erase(std::ranges::find_if(prefix, [](char c) { return c < ' ' || c > '~'; }), prefix.end());
  PrefixRange range{pads ? stepped(prefix, -1) : prefix, stepped(prefix, 1)};
  return range.high.empty() ? std::nullopt : std::optional(range);
}

}  // namespace tufa::mysql
