#include "core/types/json.h"

#include <charconv>

#include "core/error.h"
#include "core/keys.h"
#include "core/lists.h"
#include "core/types/scanner.h"

namespace tufa {
namespace {

using Kind = JsonValue::Kind;

constexpr size_t max_depth = 1000;  // What works on JSON recurses.
constexpr std::string_view escape_letters = R"("\/bfnrt)";

bool is_json_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

SqlError malformed(std::string detail) {
  return SqlError(sqlstate::invalid_text_representation, "invalid input syntax for type json")
      .with_detail(std::move(detail));
}

std::optional<int32_t> take_code_unit(Scanner& in) {
  std::string_view digits = in.take(4);
  uint16_t unit = 0;
  return std::from_chars(digits.begin(), digits.end(), unit, 16).ptr == digits.begin() + 4
             ? std::optional<int32_t>(unit)
             : std::nullopt;
}

class Validator {
 public:
  explicit Validator(std::string_view text, std::vector<JsonValue>* parts = nullptr) : in_(text), parts_(parts) {}

  void document() {
    value(0);
    in_.take_while(is_json_space);
    require(in_.done());
  }

 private:
  void require(bool holds) const {
    if (!holds) fail();
  }

  [[noreturn]] void fail() const {
    if (in_.done()) throw malformed("The input string ended unexpectedly.");
    throw malformed(
        fmt::format(R"(It goes wrong at "{}".)", printable(in_.rest().substr(0, character_bytes(in_.rest(), 20)))));
  }

  bool skip(char c) {
    in_.take_while(is_json_space);
    return in_.skip(c);
  }

  void value(size_t depth) {
    if (depth > max_depth) throw SqlError(sqlstate::statement_too_complex, "JSON is nested too deeply");
    if (skip('"')) return rest_of_string();
    if (skip('[')) return rest_of_container(']', depth);
    if (skip('{')) return rest_of_container('}', depth);
    if (!is_letter(in_.peek())) return number();
    std::string_view word = Scanner(in_).letters();
    require(word == "true" || word == "false" || word == "null");
    in_.letters();
  }

  void rest_of_container(char closer, size_t depth) {
    if (skip(closer)) return;
    std::string_view start;
    auto note_part = [&] {
      if (depth == 0 && parts_ != nullptr) parts_->emplace_back(start.substr(0, start.size() - in_.rest().size()));
    };
    do {
      if (closer == '}') {
        start = in_.rest();
        require(skip('"'));
        rest_of_string();
        note_part();
        require(skip(':'));
      }
      start = in_.rest();
      value(depth + 1);
      note_part();
    } while (skip(','));
    require(skip(closer));
  }

  void rest_of_string() {
    for (;;) {
      in_.take_while([](char c) { return c != '"' && c != '\\' && static_cast<uint8_t>(c) >= ' '; });
      if (in_.skip('"')) return;
      require(in_.skip('\\'));
      if (in_.skip('u')) {
        require(take_code_unit(in_).has_value());
      } else {
        require(contains(escape_letters, in_.peek()));
        in_.take(1);
      }
    }
  }

  void number() {
    in_.skip('-');
    require(in_.skip('0') || !in_.digits().empty());
    if (in_.skip('.')) require(!in_.digits().empty());
    if (in_.skip('e') || in_.skip('E')) {
      in_.sign();
      require(!in_.digits().empty());
    }
  }

  Scanner in_;
  std::vector<JsonValue>* parts_;
};

/// Takes the next value, or key, of a container, and the punctuation before it. Nothing at the container's end.
std::optional<JsonValue> take_part(Scanner& in) {
  in.take_while([](char c) { return is_json_space(c) || c == ',' || c == ':'; });
  const std::string_view rest = in.rest();
  size_t end = 0;
  for (int depth = 0; end == 0 || depth > 0; ++end) {
    const char c = rest[end];
    if (c == '"') {
      for (++end; rest[end] != '"'; ++end) end += rest[end] == '\\' ? 1 : 0;
    } else if (c == '[' || c == '{') {
      ++depth;
    } else if (c == ']' || c == '}') {
      if (depth-- == 0) return std::nullopt;
    } else if (depth == 0) {
      return JsonValue(in.take(rest.find_first_of(",]}")));
    }
  }
  return JsonValue(in.take(end));
}

int32_t take_escaped_character(Scanner& in) {
  auto is_surrogate = [](int32_t unit, int32_t first) { return unit >= first && unit < first + 0x400; };
  int32_t unit = *take_code_unit(in);
  if (unit == 0) {
    throw SqlError(sqlstate::untranslatable_character, "unsupported Unicode escape sequence")
        .with_detail(R"(\u0000 cannot be converted to text.)");
  }
  if (!is_surrogate(unit, 0xd800) && !is_surrogate(unit, 0xdc00)) return unit;
  int32_t low = is_surrogate(unit, 0xd800) && in.skip('\\') && in.skip('u') ? *take_code_unit(in) : 0;
  if (!is_surrogate(low, 0xdc00)) throw malformed("Unicode surrogates must come in pairs.");
  return 0x10000 + ((unit - 0xd800) << 10) + (low - 0xdc00);
}

std::string unescape(std::string_view quoted) {
  std::string text;
  for (Scanner in(quoted.substr(1, quoted.size() - 2));;) {
    text += in.take_while([](char c) { return c != '\\'; });
    if (!in.skip('\\')) return text;
    if (in.skip('u')) {
      text += encode_utf8(take_escaped_character(in));
    } else {
      text += "\"\\/\b\f\n\r\t"[escape_letters.find(in.take(1))];
    }
  }
}

std::weak_ordering compare_values(JsonValue a, JsonValue b) {
  if (a.kind() != b.kind()) return a.kind() <=> b.kind();
  if (a.kind() == Kind::number) return Numeric::parse(a.text()) <=> Numeric::parse(b.text());
  if (!a.is_container()) return a.as_text() <=> b.as_text();
  auto parts = [](JsonValue container) {
    std::vector<JsonValue> all;
    for (Scanner in(container.text().substr(1)); auto part = take_part(in);) all.push_back(*part);
    return all;
  };
  const std::vector<JsonValue> x = parts(a);
  const std::vector<JsonValue> y = parts(b);
  if (x.size() != y.size()) return x.size() <=> y.size();
  return std::lexicographical_compare_three_way(x.begin(), x.end(), y.begin(), y.end(), compare_values);
}

uint64_t hash_value(JsonValue value) {
  if (value.kind() == Kind::number) return Numeric::parse(value.text()).hash();
  if (!value.is_container()) return std::hash<Text>()(value.text());
  uint64_t hash = 0;
  for (Scanner in(value.text().substr(1)); auto part = take_part(in);) hash = mix_hash(hash, hash_value(*part));
  return hash;
}

std::string canonical_form(JsonValue value) {
  switch (value.kind()) {
    case Kind::string: return json_string(unescape(value.text()));
    case Kind::number: return Numeric::parse(value.text()).to_string();
    case Kind::array: return canonical_array(map_to_vector(value.elements(), canonical_form));
    case Kind::object:
      return canonical_object(map_to_vector(value.members(), [](JsonValue::Member& member) {
        return std::pair(std::move(member.first), canonical_form(member.second));
      }));
    default: return std::string(value.text());
  }
}

}  // namespace

JsonValue::JsonValue(std::string_view text) : text_(trim_space(text)) {}

JsonValue JsonValue::parse(std::string_view text) {
  Validator(text).document();
  return JsonValue(text);
}

JsonValue JsonValue::parse(std::string_view text, std::vector<JsonValue>& parts) {
  parts.clear();
  Validator(text, &parts).document();
  return JsonValue(text);
}

Kind JsonValue::kind() const {
  switch (text_[0]) {
    case '{': return Kind::object;
    case '[': return Kind::array;
    case '"': return Kind::string;
    case 'n': return Kind::null;
    case 't':
    case 'f': return Kind::boolean;
    default: return Kind::number;
  }
}

std::string_view JsonValue::kind_name() const {
  constexpr std::array<std::string_view, 6> names{"null", "string", "number", "boolean", "array", "object"};
  return names.at(static_cast<size_t>(kind()));
}

std::optional<std::string> JsonValue::as_text() const {
  if (kind() == Kind::null) return std::nullopt;
  return kind() == Kind::string ? unescape(text_) : std::string(text_);
}

std::vector<JsonValue> JsonValue::elements() const {
  std::vector<JsonValue> all;
  if (kind() != Kind::array) return all;
  for (Scanner in(text_.substr(1)); auto part = take_part(in);) all.push_back(*part);
  return all;
}

std::vector<JsonValue::Member> JsonValue::members() const {
  std::vector<Member> all;
  if (kind() != Kind::object) return all;
  for (Scanner in(text_.substr(1)); auto key = take_part(in);) all.emplace_back(unescape(key->text_), *take_part(in));
  return all;
}

std::optional<JsonValue> JsonValue::member(std::string_view key) const {
  std::optional<JsonValue> last;
  for (const auto& [name, value] : members()) {
    if (name == key) last = value;
  }
  return last;
}

std::optional<JsonValue> JsonValue::element(int64_t index) const {
  std::vector<JsonValue> all = elements();
  if (index < 0) index += std::ssize(all);
  return index >= 0 && index < std::ssize(all) ? std::optional(all[index]) : std::nullopt;
}

void JsonValue::check_depth() const {
  size_t containers = 0;
  for (char c : text_) containers += c == '[' || c == '{' ? 1 : 0;
  if (containers > max_depth) Validator(text_).document();
}

std::string JsonValue::canonical() const {
  check_depth();
  return canonical_form(*this);
}

std::string canonical_object(JsonFields fields) {
  std::ranges::reverse(fields);
  auto shorter_first = [](const auto& field) { return std::pair(field.first.size(), Text(field.first)); };
  std::ranges::stable_sort(fields, {}, shorter_first);
  auto have_one_key = [](const auto& a, const auto& b) { return a.first == b.first; };
  fields.erase(std::unique(fields.begin(), fields.end(), have_one_key), fields.end());
  return "{" + join(fields, ", ", [](const auto& field) { return json_string(field.first) + ": " + field.second; }) +
         "}";
}

std::string canonical_array(const std::vector<std::string>& elements) { return "[" + join(elements, ", ") + "]"; }

std::optional<int32_t> path_index(std::string_view step) {
  while (!step.empty() && (is_space(step[0]) || step[0] == '+')) step.remove_prefix(1);
  int32_t index = 0;
  auto [end, error] = std::from_chars(step.begin(), step.end(), index);
  return error == std::errc{} && end == step.end() ? std::optional(index) : std::nullopt;
}

// PostgreSQL keeps a lone scalar as an array of one, which puts it after the empty array.
std::weak_ordering compare_nested(Jsonb a, Jsonb b) {
  const JsonValue x(a);
  const JsonValue y(b);
  bool is_odd_case = x.is_container() != y.is_container() && (x.text() == "[]" || y.text() == "[]");
  return is_odd_case ? y.is_container() <=> x.is_container() : compare_values(x, y);
}

uint64_t hash_nested(Jsonb value) { return hash_value(JsonValue(value)); }

}  // namespace tufa
