#include "core/types/like.h"
#include "core/polling.h"

#include "core/error.h"
#include "core/types/scanner.h"

namespace tufa {

// Only the latest % is ever retried: whatever an earlier one could absorb, it can too. So no pattern is exponential.
bool matches_like(std::string_view text, std::string_view pattern, bool bytewise) {
  auto after_character = [&](size_t i) {
    do ++i;
    while (!bytewise && i < text.size() && is_utf8_continuation(text[i]));
    return i;
  };
  constexpr size_t none = std::string_view::npos;
  size_t t = 0;
  size_t p = 0;
  size_t retry_text = 0;
  size_t retry_pattern = none;
  while (t < text.size()) {
    if (p < pattern.size() && pattern[p] == '%') {
      retry_pattern = ++p;
      retry_text = t;
      if (p == pattern.size()) return true;
      continue;
    }
    if (p < pattern.size() && pattern[p] == '_') {
      t = after_character(t);
      ++p;
      continue;
    }
    if (p < pattern.size() && pattern[p] == '\\' && ++p == pattern.size()) {
      throw SqlError(sqlstate::invalid_escape_sequence, "LIKE pattern must not end with escape character");
    }
    if (p < pattern.size() && pattern[p] == text[t]) {
      ++t;
      ++p;
      continue;
    }
    if (retry_pattern == none) return false;
    if (p - retry_pattern > 64) poll_cancellation();  // Only long partial matches make this slow.
    t = retry_text = after_character(retry_text);
    p = retry_pattern;
  }
  return pattern.find_first_not_of('%', p) == none;
}

std::string with_backslash_escape(std::string_view pattern, std::string_view escape) {
  if (character_count(escape) > 1) {
    throw SqlError(sqlstate::invalid_escape_sequence, "invalid escape string")
        .with_hint("Escape string must be empty or one character.");
  }
  std::string converted;
  bool escaped = false;
  for (Scanner in(pattern); !in.done();) {
    std::string_view character = in.take(character_bytes(in.rest(), 1));
    bool starts_escape = !escaped && character == escape;
    converted += starts_escape ? "\\" : character == "\\" && !escaped ? "\\\\" : character;
    escaped = starts_escape;
  }
  return converted;
}

}  // namespace tufa
