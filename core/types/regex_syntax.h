#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// PostgreSQL's advanced regular expressions, from text to a tree.

namespace tufa {

struct RegexOptions {
  /// Applies one of the letters that functions take as flags. False if it is none of them.
  bool set(char32_t flag);
  bool operator==(const RegexOptions&) const = default;

  bool ignores_case = false;
  bool newline_stops = false;    // For . and [^...].
  bool newline_anchors = false;  // For ^ and $.
  bool is_expanded = false;
  bool is_literal = false;
};

struct CharacterSet {
  using Class = bool (*)(char32_t);

  bool contains(char32_t c) const;

  std::vector<std::pair<char32_t, char32_t>> ranges;
  std::vector<Class> classes;
  bool is_negated = false;
  bool ignores_case = false;
};

bool is_word_character(char32_t c);

struct RegexNode {
  enum class Kind : uint8_t {
    sequence,
    alternation,
    repetition,
    group,
    character,
    back_reference,
    // These take no characters.
    text_start,
    text_end,
    line_start,
    line_end,
    word_start,
    word_end,
    word_edge,
    ahead,
    behind,
  };
  enum class Preference : uint8_t { none, longer, shorter };
  static constexpr int unbounded = -1;

  Kind kind = Kind::sequence;
  /// A sequence that `needs_dissection` has at most two.
  std::vector<RegexNode> parts;
  CharacterSet set;
  size_t group = 0;
  int least = 0;
  int most = 0;
  bool is_negated = false;

  Preference preference = Preference::none;
  bool has_longer = false;
  bool has_shorter = false;
  bool has_groups = false;
  bool has_back_references = false;

  /// Whether it matters how a match is divided among its parts.
  bool needs_dissection() const { return has_groups || has_back_references || (has_longer && has_shorter); }
};

struct RegexSyntax {
  /// Throws SQLSTATE 2201B if the pattern is malformed.
  static RegexSyntax parse(std::string_view pattern, RegexOptions options);

  RegexNode root;
  size_t groups = 0;
  bool ignores_case = false;
};

std::u32string decode_utf8(std::string_view text);
char32_t fold_case(char32_t c);

/// The regular expression that a pattern of SIMILAR TO means. Its first group is the part between escaped quotes.
std::string similar_to_regex(std::string_view pattern, std::string_view escape);

}  // namespace tufa
