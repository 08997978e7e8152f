#include "core/types/regex_syntax.h"

#include <utf8proc.h>

#include <map>

#include "core/error.h"
#include "core/lists.h"
#include "core/types/text.h"

namespace tufa {
namespace {

using Kind = RegexNode::Kind;
using Preference = RegexNode::Preference;

constexpr int max_bound = 255;
constexpr int max_depth = 200;
constexpr size_t max_dissected_parts = 1000;  // Each is a level of recursion.

[[noreturn]] void malformed(std::string_view reason) {
  throw SqlError(sqlstate::invalid_regular_expression, "invalid regular expression: {}", reason);
}

bool has_category(char32_t c, utf8proc_category_t first, utf8proc_category_t last) {
  const utf8proc_category_t category = utf8proc_category(static_cast<int32_t>(c));
  return category >= first && category <= last;
}

bool is_decimal(char32_t c) { return c >= '0' && c <= '9'; }
bool is_alnum(char32_t c) {
  return has_category(c, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LO) ||
         has_category(c, UTF8PROC_CATEGORY_MC, UTF8PROC_CATEGORY_MC) ||
         has_category(c, UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_NL);
}
bool is_alpha(char32_t c) { return is_alnum(c) && !is_decimal(c); }
bool is_white(char32_t c) {
  const bool does_not_break = c == 0xa0 || c == 0x2007 || c == 0x202f;
  return (c >= '\t' && c <= '\r') || (has_category(c, UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP) && !does_not_break);
}
bool is_control(char32_t c) { return has_category(c, UTF8PROC_CATEGORY_CC, UTF8PROC_CATEGORY_CC); }
bool is_graphic(char32_t c) { return !is_control(c) && !is_white(c); }

const std::map<std::u32string_view, CharacterSet::Class> named_classes{
    {U"alnum", is_alnum},
    {U"alpha", is_alpha},
    {U"ascii", [](char32_t c) { return c < 0x80; }},
    {U"blank", [](char32_t c) { return c == ' ' || c == '\t'; }},
    {U"cntrl", is_control},
    {U"digit", is_decimal},
    {U"graph", is_graphic},
    {U"lower", [](char32_t c) { return has_category(c, UTF8PROC_CATEGORY_LL, UTF8PROC_CATEGORY_LL); }},
    {U"print", [](char32_t c) { return !is_control(c); }},
    {U"punct", [](char32_t c) { return is_graphic(c) && !is_alnum(c); }},
    {U"space", is_white},
    {U"upper", [](char32_t c) { return has_category(c, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LT); }},
    {U"word", is_word_character},
    {U"xdigit", [](char32_t c) { return is_decimal(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f'); }},
};

const std::map<char32_t, CharacterSet::Class> class_escapes{
    {'d', is_decimal},        {'D', [](char32_t c) { return !is_decimal(c); }},
    {'s', is_white},          {'S', [](char32_t c) { return !is_white(c); }},
    {'w', is_word_character}, {'W', [](char32_t c) { return !is_word_character(c); }},
};

const std::map<char32_t, Kind> constraint_escapes{{'A', Kind::text_start}, {'Z', Kind::text_end},
                                                  {'m', Kind::word_start}, {'M', Kind::word_end},
                                                  {'y', Kind::word_edge},  {'Y', Kind::word_edge}};

void add_part(RegexNode& whole, RegexNode part) {
  if (whole.preference == Preference::none) whole.preference = part.preference;
  whole.has_longer |= part.has_longer;
  whole.has_shorter |= part.has_shorter;
  whole.has_groups |= part.has_groups;
  whole.has_back_references |= part.has_back_references;
  whole.parts.push_back(std::move(part));
}

RegexNode preferring(Kind kind, Preference preference) {
  return {.kind = kind,
          .preference = preference,
          .has_longer = preference == Preference::longer,
          .has_shorter = preference == Preference::shorter};
}

RegexNode pair_of(RegexNode first, RegexNode second) {
  RegexNode both;
  add_part(both, std::move(first));
  add_part(both, std::move(second));
  return both;
}

class Parser {
 public:
  Parser(std::string_view pattern, RegexOptions options)
      : pattern_(decode_utf8(pattern)), rest_(pattern_), options_(options) {}

  RegexSyntax parse() {
    if (!options_.is_literal) read_prefixes();
    RegexNode root;
    while (options_.is_literal && !rest_.empty()) add_part(root, literal(take()));
    if (!options_.is_literal) root = alternation();
    if (!rest_.empty()) malformed("parentheses () not balanced");
    return {std::move(root), closed_.size(), options_.ignores_case};
  }

 private:
  char32_t peek(size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : 0; }

  char32_t take() {
    const char32_t next = peek();
    rest_.remove_prefix(rest_.empty() ? 0 : 1);
    return next;
  }

  bool skip(std::u32string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  void skip_past(char32_t end) { rest_.remove_prefix(std::min(rest_.find(end), rest_.size() - 1) + 1); }

  void skip_comments() {
    while (true) {
      if (rest_.starts_with(U"(?#")) {
        skip_past(')');
      } else if (options_.is_expanded && peek() == '#') {
        skip_past('\n');
      } else if (options_.is_expanded && is_white(peek())) {
        take();
      } else {
        return;
      }
    }
  }

  void read_prefixes() {
    options_.is_literal = skip(U"***=");
    if (options_.is_literal) return;
    skip(U"***:");
    if (!is_alpha(peek(2)) || !skip(U"(?")) return;
    while (!skip(U")")) {
      if (!options_.set(take())) malformed("invalid embedded option");
    }
  }

  RegexNode alternation() {
    if (++depth_ > max_depth) malformed("regular expression is too complex");
    RegexNode choice = preferring(Kind::alternation, Preference::longer);
    do {
      add_part(choice, branch());
    } while (skip(U"|"));
    --depth_;
    return std::move(choice.parts.size() == 1 ? choice.parts[0] : choice);
  }

  // Neighbours with no groups and no conflict of preference take their share of a match as one.
  RegexNode branch() {
    std::vector<RegexNode> runs(1);
    for (skip_comments(); !rest_.empty() && peek() != '|' && peek() != ')'; skip_comments()) {
      RegexNode next = piece();
      const RegexNode& run = runs.back();
      if (next.needs_dissection() || (next.has_longer && run.has_shorter) || (next.has_shorter && run.has_longer)) {
        if (++dissected_parts_ > max_dissected_parts) malformed("regular expression is too complex");
        runs.push_back(std::move(next));
        runs.emplace_back();
      } else {
        add_part(runs.back(), std::move(next));
      }
    }
    std::erase_if(runs, [](const RegexNode& run) { return run.kind == Kind::sequence && run.parts.empty(); });
    for (; runs.size() > 1; runs.pop_back())
      runs[runs.size() - 2] = pair_of(std::move(runs[runs.size() - 2]), std::move(runs.back()));
    return runs.empty() ? RegexNode() : std::move(runs[0]);
  }

  bool is_at_quantifier() const {
    return contains(std::u32string_view(U"*+?"), peek()) || (peek() == '{' && is_decimal(peek(1)));
  }

  RegexNode piece() {
    if (is_at_quantifier()) malformed("quantifier operand invalid");
    RegexNode atom = this->atom();
    skip_comments();
    if (atom.kind > Kind::back_reference || !is_at_quantifier()) return atom;

    const char32_t sign = take();
    int least = sign == '{' ? bound() : sign == '+' ? 1 : 0;
    int most = sign == '{' ? least : sign == '?' ? 1 : RegexNode::unbounded;
    const bool has_choice = sign != '{' || skip(U",");
    if (sign == '{' && has_choice) most = peek() == '}' ? RegexNode::unbounded : bound();
    if (sign == '{' && !skip(U"}")) malformed(rest_.empty() ? "braces {} not balanced" : "invalid repetition count(s)");
    if (most != RegexNode::unbounded && most < least) malformed("invalid repetition count(s)");
    const bool is_lazy = skip(U"?");

    RegexNode repeated = preferring(Kind::repetition, !has_choice ? Preference::none
                                                      : is_lazy   ? Preference::shorter
                                                                  : Preference::longer);
    repeated.least = least;
    repeated.most = most;
    add_part(repeated, std::move(atom));
    return most == 0 ? RegexNode() : std::move(repeated);
  }

  int bound() {
    const auto count = static_cast<int>(number(10, 1, 4));
    if (count > max_bound) malformed("invalid repetition count(s)");
    return count;
  }

  char32_t number(unsigned base, int fewest_digits, int most_digits) {
    char32_t value = 0;
    int count = 0;
    for (; count < most_digits; ++count, take()) {
      const size_t digit = std::u32string_view(U"0123456789abcdef").find(fold_case(peek()));
      if (digit >= base) break;
      value = value * base + static_cast<char32_t>(digit);
    }
    if (count < fewest_digits) malformed(base == 10 ? "invalid repetition count(s)" : "invalid escape \\ sequence");
    return value;
  }

  RegexNode one_of(CharacterSet set) const {
    set.ignores_case = options_.ignores_case;
    if (set.is_negated && options_.newline_stops) set.ranges.emplace_back('\n', '\n');
    return {.kind = Kind::character, .set = std::move(set)};
  }

  RegexNode literal(char32_t c) const { return one_of({.ranges = {{c, c}}}); }

  RegexNode atom() {
    if (skip(U"[[:<:]]")) return {Kind::word_start};
    if (skip(U"[[:>:]]")) return {Kind::word_end};
    switch (const char32_t c = take()) {
      case '(': return parenthesized();
      case '[': return bracketed();
      case '\\': return escaped();
      case '.': return one_of({.is_negated = true});
      case '^': return {options_.newline_anchors ? Kind::line_start : Kind::text_start};
      case '$': return {options_.newline_anchors ? Kind::line_end : Kind::text_end};
      default: return literal(c);
    }
  }

  RegexNode parenthesized() {
    RegexNode whole;
    const bool was_looking = is_looking_;
    if (skip(U"?")) {
      const bool is_behind = skip(U"<");
      whole.is_negated = skip(U"!");
      if (whole.is_negated || skip(U"=")) {
        whole.kind = is_behind ? Kind::behind : Kind::ahead;
        is_looking_ = true;
      } else if (is_behind || !skip(U":")) {
        malformed("quantifier operand invalid");
      }
    } else if (!is_looking_) {
      closed_.push_back(false);
      whole = {.kind = Kind::group, .group = closed_.size(), .has_groups = true};
    }
    RegexNode inner = alternation();
    if (!skip(U")")) malformed("parentheses () not balanced");
    is_looking_ = was_looking;
    if (whole.kind == Kind::group) closed_[whole.group - 1] = true;
    if (whole.kind > Kind::back_reference) {
      whole.parts.push_back(std::move(inner));
    } else {
      add_part(whole, std::move(inner));
    }
    return whole;
  }

  RegexNode escaped() {
    if (class_escapes.contains(peek())) return one_of({.classes = {class_escapes.at(take())}});
    if (const char32_t c = peek(); constraint_escapes.contains(c))
      return {.kind = constraint_escapes.at(take()), .is_negated = c == 'Y'};
    if (is_decimal(peek()) && peek() != '0') {
      const std::u32string_view start = rest_;
      const size_t group = number(10, 1, 6);
      if (group < 10 || group <= closed_.size()) {
        if (is_looking_ || group > closed_.size() || !closed_[group - 1]) malformed("invalid backreference number");
        return {.kind = Kind::back_reference, .group = group, .has_back_references = true};
      }
      rest_ = start;
    }
    return literal(escaped_character());
  }

  char32_t escaped_character() {
    if (is_decimal(peek())) return number(8, 1, peek() <= '3' ? 3 : 2);
    const char32_t c = take();
    if (size_t i = std::u32string_view(U"abBefnrtv").find(c); i != std::u32string_view::npos)
      return U"\a\b\\\x1b\f\n\r\t\v"[i];
    if (c == 'c' && !rest_.empty()) return take() & 0x1f;
    if (c == 'u' || c == 'U') return c == 'u' ? number(16, 4, 4) : number(16, 8, 8);
    if (c == 'x') return number(16, 1, 8);
    if (c == 0 || (c < 0x80 && is_alnum(c))) malformed("invalid escape \\ sequence");
    return c;
  }

  std::u32string_view name_before(std::u32string_view end) {
    if (rest_.find(end) == std::u32string_view::npos) malformed("brackets [] not balanced");
    const std::u32string_view name = rest_.substr(0, rest_.find(end));
    rest_.remove_prefix(name.size() + end.size());
    return name;
  }

  char32_t range_end() {
    if (rest_.empty()) malformed("brackets [] not balanced");
    if (skip(U"\\")) return escaped_character();
    if (peek() != '[' || (peek(1) != '.' && peek(1) != '=')) return take();
    take();
    const std::u32string_view name = name_before(take() == '.' ? U".]" : U"=]");
    if (name.size() != 1) throw not_supported("a collating element's name in a regular expression");
    return name[0];
  }

  RegexNode bracketed() {
    CharacterSet set{.is_negated = skip(U"^")};
    do {
      if (skip(U"[:")) {
        auto named = named_classes.find(name_before(U":]"));
        if (named == named_classes.end()) malformed("invalid character class");
        set.classes.push_back(named->second);
      } else if (class_escapes.contains(peek(1)) && skip(U"\\")) {
        set.classes.push_back(class_escapes.at(take()));
      } else {
        const char32_t first = range_end();
        set.ranges.emplace_back(first, peek(1) != ']' && skip(U"-") ? range_end() : first);
        if (set.ranges.back().second < first) malformed("invalid character range");
      }
      if (peek() == '-' && peek(1) != ']') malformed("invalid character range");
    } while (!skip(U"]"));
    return one_of(std::move(set));
  }

  std::u32string pattern_;
  std::u32string_view rest_;
  RegexOptions options_;
  std::vector<bool> closed_;  // For each group so far.
  bool is_looking_ = false;   // Ahead or behind, where parentheses capture nothing.
  int depth_ = 0;
  size_t dissected_parts_ = 0;
};

}  // namespace

bool RegexOptions::set(char32_t flag) {
  switch (flag) {
    case 'b':
    case 'e': throw not_supported("a basic or extended regular expression");
    case 'c':
    case 'i': ignores_case = flag == 'i'; break;
    case 't':
    case 'x': is_expanded = flag == 'x'; break;
    case 'q': is_literal = true; break;
    case 'm':
    case 'n':
    case 'p':
    case 's':
    case 'w':
      newline_stops = flag != 's' && flag != 'w';
      newline_anchors = flag != 's' && flag != 'p';
      break;
    default: return false;
  }
  return true;
}

bool CharacterSet::contains(char32_t c) const {
  auto lists = [&](char32_t one) {
    return std::ranges::any_of(ranges, [&](const auto& range) { return one >= range.first && one <= range.second; }) ||
           std::ranges::any_of(classes, [&](Class has) { return has(one); });
  };
  return (lists(c) || (ignores_case && (lists(fold_case(c)) || lists(utf8proc_toupper(static_cast<int32_t>(c)))))) !=
         is_negated;
}

bool is_word_character(char32_t c) { return c == '_' || is_alnum(c); }

char32_t fold_case(char32_t c) { return utf8proc_tolower(static_cast<int32_t>(c)); }

std::u32string decode_utf8(std::string_view text) {
  if (is_ascii(text)) return {text.begin(), text.end()};
  std::u32string characters;
  while (!text.empty()) characters += static_cast<char32_t>(take_code_point(text));
  return characters;
}

RegexSyntax RegexSyntax::parse(std::string_view pattern, RegexOptions options) {
  return Parser(pattern, options).parse();
}

std::string similar_to_regex(std::string_view pattern, std::string_view escape) {
  if (character_count(escape) > 1) {
    throw SqlError(sqlstate::invalid_escape_sequence, "invalid escape string")
        .with_hint("Escape string must be empty or one character.");
  }
  std::string regex = "^(?:";
  int quotes = 0;
  int brackets = 0;
  bool is_escaped = false;
  for (std::string_view c : characters_of(pattern)) {
    if (std::exchange(is_escaped, false)) {
      if (c != "\"" || brackets > 0) {
        regex.append("\\").append(c);
      } else if (++quotes <= 2) {
        regex += quotes == 1 ? "){1,1}?(" : "){1,1}(?:";
      } else {
        throw SqlError(sqlstate::invalid_use_of_escape_character,
                       "SQL regular expression may not contain more than two escape-double-quote separators");
      }
    } else if (c == escape) {
      is_escaped = true;
    } else if (brackets > 0 || c == "[") {
      const bool is_first = brackets == 1 && (regex.ends_with('[') || regex.ends_with("[^"));
      brackets += c == "[" ? 1 : c == "]" && !is_first ? -1 : 0;
      regex += c == "\\" ? "\\\\" : c;
    } else {
      if (contains(std::string_view("\\.^$"), c[0])) regex += '\\';
      regex += c == "%" ? ".*" : c == "_" ? "." : c == "(" ? "(?:" : c;
    }
  }
  return regex + ")$";
}

}  // namespace tufa
