#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tufa {

/// A name as a query spells it. One without quotes has been folded to lower case.
struct Identifier {
  std::string text;
  bool quoted = false;

  /// The positions of the names that it can mean: the exact matches, or else, if it has no quotes, those that differ
  /// only by case. Sources such as MySQL keep the capitals that PostgreSQL would have folded. A name that is too long
  /// for the parser is matched by as much of it as that keeps.
  std::vector<size_t> find_in(std::span<const std::string> names) const;
};

/// Reads a list such as `a, "B"`, or a dotted name. Nothing if a quote is left open, or a name has a blank in it.
std::optional<std::vector<Identifier>> split_names(std::string_view text, char separator);

/// `Did you mean "..."?` if one of the names is a slip of the finger away, or else nothing.
std::string suggest(std::string_view misspelt, std::span<const std::string> names);

}  // namespace tufa
