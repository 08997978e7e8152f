#include "core/types/composite_text.h"

#include "core/error.h"
#include "core/lists.h"
#include "core/text_format.h"
#include "core/types/scalar_text.h"
#include "core/types/scanner.h"

namespace tufa {
namespace {

class ArrayParser {
 public:
  ArrayParser(std::string_view text, Type element, const Environment& environment)
      : text_(text), in_(text), element_(element), environment_(environment) {}

  ArrayValue parse() {
    std::vector<ArrayValue::Dimension> declared;
    while (skip('[')) declared.push_back(bounds());
    if (!declared.empty()) expect('=');
    expect('{');
    ArrayValue array = rest_of_list(1);
    if (!trim_space(in_.rest()).empty()) malformed();
    if (declared.empty()) return array;
    if (!std::ranges::equal(declared, array.dimensions, {}, &ArrayValue::Dimension::length,
                            &ArrayValue::Dimension::length))
      malformed();
    array.dimensions = declared;
    return array;
  }

 private:
  [[noreturn]] void malformed() const {
    throw SqlError(sqlstate::invalid_text_representation, R"(malformed array literal: "{}")", text_);
  }

  bool skip(char c) {
    in_.take_while(is_space);
    return in_.skip(c);
  }

  void expect(char c) {
    if (!skip(c)) malformed();
  }

  ArrayValue::Dimension bounds() {
    auto bound = [&] { return parse_number<int32_t>(in_.take_while([](char c) { return c != ':' && c != ']'; })); };
    int64_t upper = bound();
    int64_t lower = skip(':') ? std::exchange(upper, bound()) : 1;
    expect(']');
    if (upper < lower) throw SqlError(sqlstate::array_subscript_error, "upper bound cannot be less than lower bound");
    return {static_cast<int32_t>(upper - lower + 1), static_cast<int32_t>(lower)};
  }

  ArrayValue rest_of_list(size_t depth) {
    if (depth > ArrayValue::max_dimensions)
      throw SqlError(sqlstate::program_limit_exceeded, "array has too many dimensions");
    if (skip('}')) return {element_.id};
    std::vector<ArrayValue> slices;
    std::vector<Datum> items;
    do {
      if (skip('{')) {
        slices.push_back(rest_of_list(depth + 1));
        if (slices.back().dimensions != slices[0].dimensions) malformed();
      } else {
        items.push_back(item());
      }
    } while (skip(','));
    expect('}');
    if (!slices.empty() && !items.empty()) malformed();
    return slices.empty() ? ArrayValue::of(element_.id, std::move(items)) : ArrayValue::stack(element_.id, slices);
  }

  Datum item() {
    const bool is_quoted = skip('"');
    std::string text;
    size_t literal_bytes = 0;  // Blanks after these are no part of the item.
    while (is_quoted ? !in_.skip('"') : in_.peek() != ',' && in_.peek() != '}') {
      const bool is_escaped = in_.skip('\\');
      if (in_.done() || (!is_quoted && !is_escaped && (in_.peek() == '{' || in_.peek() == '"'))) malformed();
      text += in_.take(1);
      if (is_quoted || is_escaped) literal_bytes = text.size();
    }
    while (text.size() > literal_bytes && is_space(text.back())) text.pop_back();
    if (text.empty() && !is_quoted) malformed();
    if (literal_bytes == 0 && equals_ignoring_case(text, "null")) return Datum::null(element_.id);
    Vector value(element_.id);
    parse_into(value, text, environment_, element_.modifier);
    return Datum::at(value, 0);
  }

  std::string_view text_;
  Scanner in_;
  Type element_;
  const Environment& environment_;
};

/// In double quotes if it has to be. An array escapes a quote with a backslash, and a record by doubling it.
std::string quote_item(std::string text, std::string_view brackets) {
  const bool in_array = brackets == "{}";
  bool is_plain = !text.empty() && text.find_first_of("\",\\") == std::string::npos &&
                  text.find_first_of(brackets) == std::string::npos && std::ranges::none_of(text, is_space);
  if (is_plain && !(in_array && equals_ignoring_case(text, "null"))) return text;
  std::string quoted = "\"";
  for (char c : text) {
    if (c == '"' || c == '\\') quoted += in_array ? '\\' : c;
    quoted += c;
  }
  check_value_size(static_cast<double>(quoted.size()));
  return quoted + '"';
}

}  // namespace

ArrayValue parse_array(std::string_view text, Type element, const Environment& environment) {
  return ArrayParser(text, element, environment).parse();
}

ArrayValue parse_vector(std::string_view text, TypeId element) {
  Vector values(element);
  std::vector<Datum> items;
  Scanner in(text);
  for (in.take_while(is_space); !in.done(); in.take_while(is_space)) {
    parse_into(values, in.take_while([](char c) { return !is_space(c); }), {});
    items.push_back(Datum::at(values, items.size()));
  }
  return ArrayValue::of(element, std::move(items), 0);
}

std::string bounds_of(const ArrayValue& array) {
  return join(array.dimensions, "",
              [](auto dimension) { return fmt::format("[{}:{}]", dimension.lower, dimension.upper()); });
}

std::string nest_items(const ArrayValue& array, std::string_view brackets,
                       const std::function<std::string(const Datum&)>& print, std::string_view outer_separator) {
  if (array.items.empty()) return std::string(brackets);
  std::vector<std::string> parts = map_to_vector(array.items, print);
  for (size_t depth = array.dimensions.size(); depth-- > 0;) {
    const size_t length = array.dimensions[depth].length;
    std::vector<std::string> lists;
    for (std::span rest(parts); !rest.empty(); rest = rest.subspan(length)) {
      lists.push_back(brackets[0] + join(rest.first(length), depth == 0 ? outer_separator : ",") + brackets[1]);
    }
    parts = std::move(lists);
  }
  return parts[0];
}

void append_text(std::string& out, const ArrayValue& array, const TextStyle& style) {
  if (std::ranges::any_of(array.dimensions, [](auto dimension) { return dimension.lower != 1; }))
    out += bounds_of(array) + "=";
  out += nest_items(array, "{}",
                    [&](const Datum& item) { return item.is_null ? "NULL" : quote_item(item.to_string(style), "{}"); });
}

void append_text(std::string& out, const Record& record, const TextStyle& style) {
  auto print = [&](const Record::Field& field) {
    return field.value.is_null ? "" : quote_item(field.value.to_string(style), "()");
  };
  out += "(" + join(record.fields, ",", print) + ")";
}

}  // namespace tufa
