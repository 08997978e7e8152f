#pragma once

#include <string>
#include <string_view>

namespace tufa {

/// Whether `text` matches a LIKE pattern whose escape character is the backslash.
/// `_` takes one byte where `bytewise`, and one character otherwise.
bool matches_like(std::string_view text, std::string_view pattern, bool bytewise = false);

/// The same pattern, with the backslash in place of its own escape character.
std::string with_backslash_escape(std::string_view pattern, std::string_view escape);

}  // namespace tufa
