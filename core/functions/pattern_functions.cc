#include "core/error.h"
#include "core/functions/strict.h"
#include "core/lists.h"
#include "core/types/like.h"
#include "core/types/regex.h"

// LIKE, SIMILAR TO and regular expressions.

namespace tufa {
namespace {

using enum TypeId;
using MaybeText = std::optional<std::string>;

// The padding of char(n) counts in a match, though not in comparisons.
template <class T>
void add_match_operators(Functions& functions) {
  constexpr Raises raises = Raises::for_some_patterns;
  functions.strict(
      "~~", [](T value, Text pattern) { return matches_like(value, pattern); }, raises);
  functions.strict(
      "~~*", [](T value, Text pattern) { return matches_like(to_lower(value), to_lower(pattern)); }, raises);
  functions.strict("~", [](T value, Text pattern) { return Regex::of(pattern)->is_found_in(decode_utf8(value)); });
  functions.strict("~*", [](T value, Text pattern) {
    return Regex::of(pattern, {.ignores_case = true})->is_found_in(decode_utf8(value));
  });
}

int32_t at_least(int32_t least, int32_t value, std::string_view parameter) {
  if (value >= least) return value;
  throw SqlError(sqlstate::invalid_parameter_value, R"(invalid value for parameter "{}": {})", parameter, value);
}

/// A text, and a pattern to look for in it.
class Search {
 public:
  Search(Text text, Text pattern, Text flags = "", bool may_be_global = false) : text_(decode_utf8(text)) {
    RegexOptions options;
    for (char32_t flag : decode_utf8(flags)) {
      is_global_ |= flag == 'g';
      if (flag == 'g' ? may_be_global : options.set(flag)) continue;
      throw SqlError(sqlstate::invalid_parameter_value, R"(invalid regular expression option: "{}")",
                     encode_utf8(static_cast<int32_t>(flag)));
    }
    regex_ = Regex::of(pattern, options);
  }

  bool is_global() const { return is_global_; }
  bool is_found() { return regex_->is_found_in(text_); }
  std::vector<Regex::Match> matches(size_t most = SIZE_MAX, int32_t start = 1) {
    return regex_->find(text_, at_least(1, start, "start") - 1, most);
  }

  /// With no groups, the first group is the whole match.
  std::optional<Regex::Span> locate(int32_t start, int32_t number, int32_t group) {
    const std::vector<Regex::Match> found = matches(at_least(1, number, "n"), start);
    if (at_least(0, group, "subexpr") == 1 && regex_->groups() == 0) group = 0;
    return std::ssize(found) == number && group < std::ssize(found[0]) ? found.back()[group] : std::nullopt;
  }

  MaybeText text_of(std::optional<Regex::Span> span) const {
    if (!span) return std::nullopt;
    std::string text;
    for (char32_t c : std::u32string_view(text_).substr(span->begin, span->end - span->begin))
      text += encode_utf8(static_cast<int32_t>(c));
    return text;
  }

  std::vector<TextArray> groups_of_matches() {
    return map_to_vector(matches(is_global_ ? SIZE_MAX : 1), [&](const Regex::Match& match) {
      auto item = [&](std::optional<Regex::Span> span) { return Datum::of(text_of(span)); };
      return TextArray{ArrayValue::of(text, map_to_vector(std::span(match).subspan(match.size() > 1 ? 1 : 0), item))};
    });
  }

  /// Replaces the match of that number, or all for 0.
  std::string replace(Text replacement, int32_t start, int32_t number) {
    std::vector<Regex::Match> found = matches(at_least(0, number, "n") == 0 ? SIZE_MAX : number, start);
    std::string result;
    size_t copied = 0;
    for (size_t i = std::max(number, 1) - 1; i < found.size(); ++i) {
      result +=
          *text_of({{std::exchange(copied, found[i][0]->end), found[i][0]->begin}}) + expand(replacement, found[i]);
      check_value_size(static_cast<double>(result.size()));
    }
    return result + *text_of({{copied, text_.size()}});
  }

  /// An empty match splits nothing at either end of the text, nor right after another match.
  std::vector<std::string> split() {
    std::vector<std::string> parts;
    size_t copied = 0;
    for (const Regex::Match& match : matches()) {
      if (match[0]->begin == text_.size() || match[0]->end == copied) continue;
      parts.push_back(*text_of({{std::exchange(copied, match[0]->end), match[0]->begin}}));
    }
    parts.push_back(*text_of({{copied, text_.size()}}));
    return parts;
  }

 private:
  std::string expand(Text replacement, const Regex::Match& match) const {
    std::string text;
    for (size_t i = 0; i < replacement.size(); ++i) {
      const size_t group = replacement[i] == '\\' && i + 1 < replacement.size()
                               ? Text("&123456789").find(replacement[i + 1])
                               : Text::npos;
      if (group == Text::npos) {
        text += replacement[replacement.substr(i).starts_with("\\\\") ? i++ : i];
      } else if (++i; group < match.size()) {
        text += text_of(match[group]).value_or("");
      }
    }
    return text;
  }

  std::u32string text_;
  std::shared_ptr<Regex> regex_;
  bool is_global_ = false;
};

MaybeText first_group(Text text, Text pattern) {
  Search search(text, pattern);
  return search.text_of(search.locate(1, 1, 1));
}

void add_regexp_functions(Functions& functions) {
  const Function::Optional flags{"flags", ""};
  const Function::Optional start{"start", "1"};
  const Function::Optional number{"n", "1"};
  const Function::Optional group{"subexpr", "0"};
  functions
      .strict("regexp_like",
              [](Text text, Text pattern, Text flags) { return Search(text, pattern, flags).is_found(); })
      .with_defaults({flags});
  functions
      .strict("regexp_count",
              [](Text text, Text pattern, int32_t start, Text flags) {
                return static_cast<int32_t>(Search(text, pattern, flags).matches(SIZE_MAX, start).size());
              })
      .with_defaults({start, flags});
  functions
      .strict("regexp_instr",
              [](Text text, Text pattern, int32_t start, int32_t number, int32_t at_end, Text flags, int32_t group) {
                if (at_end != 0 && at_end != 1)
                  throw SqlError(sqlstate::invalid_parameter_value, R"(invalid value for parameter "endoption": {})",
                                 at_end);
                std::optional<Regex::Span> span = Search(text, pattern, flags).locate(start, number, group);
                return span ? static_cast<int32_t>(at_end == 1 ? span->end : span->begin) + 1 : 0;
              })
      .with_defaults({start, number, {"endoption", "0"}, flags, group});
  functions
      .strict("regexp_substr",
              [](Text text, Text pattern, int32_t start, int32_t number, Text flags, int32_t group) {
                Search search(text, pattern, flags);
                return search.text_of(search.locate(start, number, group));
              })
      .with_defaults({start, number, flags, group});
  functions
      .strict("regexp_match",
              [](Text text, Text pattern, Text flags) {
                std::vector<TextArray> found = Search(text, pattern, flags).groups_of_matches();
                return found.empty() ? std::nullopt : std::optional(found[0]);
              })
      .with_defaults({flags});
  functions
      .strict("regexp_matches",
              [](Text text, Text pattern, Text flags) {
                return Set<TextArray>(Search(text, pattern, flags, true).groups_of_matches());
              })
      .with_defaults({flags});
  functions
      .strict("regexp_replace",
              [](Text text, Text pattern, Text replacement, Text flags) {
                Search search(text, pattern, flags, true);
                return search.replace(replacement, 1, search.is_global() ? 0 : 1);
              })
      .with_defaults({flags});
  functions
      .strict("regexp_replace",
              [](Text text, Text pattern, Text replacement, int32_t start, int32_t number, Text flags) {
                return Search(text, pattern, flags, true).replace(replacement, start, number);
              })
      .with_defaults({number, flags});
  functions
      .strict(
          "regexp_split_to_table",
          [](Text text, Text pattern, Text flags) { return Set<std::string>(Search(text, pattern, flags).split()); })
      .with_defaults({flags});
  functions
      .strict("regexp_split_to_array",
              [](Text text, Text pattern, Text flags) {
                return TextArray{ArrayValue::of(
                    TypeId::text,
                    map_to_vector(Search(text, pattern, flags).split(), [](Text part) { return Datum::of(part); }))};
              })
      .with_defaults({flags});
}

}  // namespace

void add_pattern_functions(Functions& functions) {
  add_match_operators<Text>(functions);
  add_match_operators<PaddedText>(functions);
  functions.strict("~~", [](Bytes value, Bytes pattern) { return matches_like(value, pattern, true); });
  functions.strict("like_escape", [](Text pattern, Text escape) { return with_backslash_escape(pattern, escape); });
  functions.strict("like_escape",
                   [](Bytes pattern, Bytes escape) { return Owned<Bytes>(with_backslash_escape(pattern, escape)); });
  functions.strict("similar_to_escape", [](Text pattern, Text escape) { return similar_to_regex(pattern, escape); })
      .with_defaults({{"escape", "\\"}});
  functions.strict("substring", [](Text text, Text pattern) { return first_group(text, pattern); });
  functions.strict("substring", [](Text text, Text pattern, Text escape) {
    return first_group(text, similar_to_regex(pattern, escape));
  });
  add_regexp_functions(functions);
}

}  // namespace tufa
