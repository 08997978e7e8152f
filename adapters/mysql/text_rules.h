#pragma once

#include <optional>
#include <string>
#include <string_view>

// What MySQL's character sets and collations do with text.

namespace tufa::mysql {

/// Nothing if that is not known. A server refuses to compare a column with a constant that it cannot hold.
std::optional<bool> can_hold(std::string_view character_set, std::string_view text);

/// Whether the index range that the server makes of a LIKE pattern has all the rows that match. Under most collations
/// it loses those that go on with an emoji, a tab or U+FFFD.
bool like_range_is_safe(std::string_view collation);

/// Under a collation, all text that matches a LIKE pattern byte for byte is at least `low` and less than `high`.
struct PrefixRange {
  std::string low;
  std::string high;
};
std::optional<PrefixRange> prefix_range(std::string_view collation, std::string_view pattern);

}  // namespace tufa::mysql
