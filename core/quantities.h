#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

// Amounts with PostgreSQL's units, for settings and the config file.

namespace tufa {

/// "1.5GB": B, kB, MB, GB or TB, each 1024 times the one before.
std::optional<size_t> parse_bytes(std::string_view text);
/// "20s": us, ms, s, min, h or d. `bare_unit` is for a number that has none.
std::optional<std::chrono::milliseconds> parse_duration(std::string_view text, std::string_view bare_unit = "");
/// In the largest unit that divides it.
std::string format_duration(std::chrono::milliseconds duration);

}  // namespace tufa
