#include "core/error.h"
#include "core/functions/checked.h"
#include "core/functions/strict.h"
#include "core/lists.h"

namespace tufa {
namespace {

using enum TypeId;

int32_t count_of(size_t size) { return static_cast<int32_t>(size); }

std::string concatenate(Text a, Text b) { return std::string(a).append(b); }

/// Units `from` to `from + count - 1`, counted from 1. `bytes_of(value, n)` measures the first n units.
template <class Measure>
Text slice(Text value, int64_t from, int64_t count, Measure bytes_of) {
  if (count < 0) throw SqlError(sqlstate::substring_error, "negative substring length not allowed");
  int64_t first = std::max<int64_t>(from, 1);
  value.remove_prefix(bytes_of(value, first - 1));
  return value.substr(0, bytes_of(value, std::max<int64_t>(from + count - first, 0)));
}

template <class T>
T substring(T value, int64_t from, int64_t count = int64_t{1} << 40) {
  if constexpr (std::same_as<T, Text>) {
    return slice(value, from, count, character_bytes);
  } else {
    return T(slice(value, from, count, [](Text bytes, size_t n) { return std::min(n, bytes.size()); }));
  }
}

template <class T>
int32_t length_of(T value) {
  return count_of(std::same_as<T, Text> ? character_count(value) : value.size());
}

template <class T>
int32_t position_of(T whole, T part) {
  const size_t at = whole.find(part);
  return at == Text::npos ? 0 : length_of(T(whole.substr(0, at))) + 1;
}

template <class T>
std::string overlay(T value, T part, int32_t from, int32_t count) {
  if (from <= 0) throw SqlError(sqlstate::substring_error, "negative substring length not allowed");
  return concatenate(substring(value, 1, from - 1), part).append(substring(value, checked_add(from, count)));
}

template <class T, bool at_start, bool at_end>
constexpr auto trim = [](T value, T unwanted) {
  auto is_inside = [&](size_t i) {
    return std::same_as<T, Text> && i < value.size() && is_utf8_continuation(value[i]);
  };
  auto is_unwanted = [&](Text character) { return unwanted.find(character) != Text::npos; };
  for (size_t size = 1; at_start && !value.empty(); value.remove_prefix(std::exchange(size, 1))) {
    while (is_inside(size)) ++size;
    if (!is_unwanted(value.substr(0, size))) break;
  }
  for (size_t size = 1; at_end && !value.empty(); value.remove_suffix(std::exchange(size, 1))) {
    while (is_inside(value.size() - size)) ++size;
    if (!is_unwanted(value.substr(value.size() - size))) break;
  }
  return value;
};

/// What text has in characters, and bytea in bytes.
template <class T>
void add_string_functions(Functions& functions) {
  functions.total("length", [](T value) { return length_of(value); });
  functions.total("octet_length", [](T value) { return count_of(value.size()); });
  functions.total("bit_length", [](T value) { return count_of(value.size() * 8); });
  functions.total("substr", [](T value, int32_t from) { return substring(value, from); });
  functions.strict("substr", [](T value, int32_t from, int32_t count) { return substring(value, from, count); });
  functions.total("position", [](T whole, T part) { return position_of(whole, part); });
  functions.strict("overlay", [](T value, T part, int32_t from, int32_t count) {
    return Owned<T>(overlay(value, part, from, count));
  });
  functions.strict("overlay",
                   [](T value, T part, int32_t from) { return Owned<T>(overlay(value, part, from, length_of(part))); });
  for (Function* added :
       {&functions.total("btrim", trim<T, true, true>), &functions.total("ltrim", trim<T, true, false>),
        &functions.total("rtrim", trim<T, false, true>)}) {
    if (std::same_as<T, Text>) added->with_defaults({{"characters", " "}});
  }
}

std::string repeated(Text part, int64_t times) {
  check_value_size(static_cast<double>(part.size()) * static_cast<double>(times));
  std::string whole;
  for (; times > 0 && !part.empty(); --times) whole += part;
  return whole;
}

template <bool at_start>
constexpr auto pad = [](Text value, int32_t length, Text filler) {
  value = substring(value, 1, std::max(length, 0));
  const int32_t missing = filler.empty() ? 0 : std::max(length, 0) - length_of(value);
  const std::string fill =
      missing == 0
          ? ""
          : repeated(filler, missing / length_of(filler)).append(substring(filler, 1, missing % length_of(filler)));
  return at_start ? concatenate(fill, value) : concatenate(value, fill);
};

std::vector<Text> split(Text whole, Text separator) {
  std::vector<Text> parts;
  for (size_t at = 0; !separator.empty() && (at = whole.find(separator)) != Text::npos;
       whole.remove_prefix(at + separator.size())) {
    parts.push_back(whole.substr(0, at));
  }
  parts.push_back(whole);
  return parts;
}

std::vector<std::optional<Text>> split_with_nulls(Text whole, std::optional<Text> separator,
                                                  std::optional<Text> for_null) {
  return map_to_vector(separator && !whole.empty() ? split(whole, *separator) : characters_of(whole),
                       [&](Text part) { return part == for_null ? std::nullopt : std::optional(part); });
}

void add_splitting(Functions& functions) {
  using MaybeText = std::optional<Text>;
  functions.strict("split_part", [](Text whole, Text separator, int32_t number) {
    if (number == 0) throw SqlError(sqlstate::invalid_parameter_value, "field position must not be zero");
    const std::vector<Text> parts = split(whole, separator);
    const int64_t index = number > 0 ? number - 1 : std::ssize(parts) + number;
    return index >= 0 && index < std::ssize(parts) ? parts[index] : Text();
  });
  functions
      .total("string_to_array",
             [](Text whole, MaybeText separator, MaybeText for_null) {
               return TextArray{ArrayValue::of(text, map_to_vector(split_with_nulls(whole, separator, for_null),
                                                                   [](MaybeText part) { return Datum::of(part); }))};
             })
      .with_defaults({{"null_string"}});
  functions
      .total("string_to_table",
             [](Text whole, MaybeText separator, MaybeText for_null) {
               return Set<MaybeText>(split_with_nulls(whole, separator, for_null));
             })
      .with_defaults({{"null_string"}});
}

void add_editing(Functions& functions) {
  functions.total("left", [](Text value, int32_t count) {
    return substring(value, 1, count >= 0 ? count : std::max(length_of(value) + count, 0));
  });
  functions.total("right", [](Text value, int32_t count) {
    return substring(value, (count >= 0 ? length_of(value) : 0) - int64_t{count} + 1);
  });
  functions.strict("lpad", pad<true>).with_defaults({{"fill", " "}});
  functions.strict("rpad", pad<false>).with_defaults({{"fill", " "}});
  functions.strict("repeat", [](Text part, int32_t times) { return repeated(part, times); });
  functions.total("replace", [](Text whole, Text from, Text to) {
    const std::vector<Text> parts = split(whole, from);
    check_value_size(static_cast<double>(parts.size() - 1) * static_cast<double>(to.size()));
    return join(parts, to);
  });
  functions.total("reverse", [](Text value) {
    std::vector<Text> characters = characters_of(value);
    std::ranges::reverse(characters);
    return join(characters, "");
  });
  functions.total("translate", [](Text value, Text from, Text to) {
    return join(characters_of(value), "", [&](Text character) {
      const int32_t position = position_of(from, character);
      return position == 0 ? character : substring(to, position, 1);
    });
  });
}

std::string character_numbered(int32_t code) {
  if (code < 0) throw SqlError(sqlstate::invalid_parameter_value, "character number must be positive");
  if (code > 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff)) return encode_utf8(code);
  throw SqlError(sqlstate::program_limit_exceeded, "requested character not valid for encoding: {}", code);
}

void add_concatenation(Functions& functions) {
  functions.total("||", [](Text a, Text b) { return concatenate(a, b); });
  functions.total("||", [](Bytes a, Bytes b) { return Owned<Bytes>(concatenate(a, b)); });
  for (const TypeInfo& type : element_types()) {
    if (type.category == TypeCategory::string) continue;
    functions.accept("||", {type.id, text}, {text, text});
    functions.accept("||", {text, type.id}, {text, text});
  }
}

}  // namespace

void add_text_functions(Functions& functions) {
  add_concatenation(functions);
  add_string_functions<Text>(functions);
  functions.alias("char_length", "length");
  functions.alias("character_length", "length");
  functions.alias("strpos", "position");
  add_string_functions<Bytes>(functions);
  functions.alias("substring", "substr");
  functions.total("octet_length", [](PaddedText value) { return count_of(value.size()); });
  add_splitting(functions);
  add_editing(functions);

  functions.total("lower", [](Text value) { return to_lower(value); });
  functions.total("upper", [](Text value) { return to_upper(value); });
  functions.total("initcap", [](Text value) { return to_title(value); });
  functions.strict("normalize", [](Text value, Text form) { return normalized(value, form); })
      .with_defaults({{"form", "NFC"}});
  functions.strict("is_normalized", [](Text value, Text form) { return normalized(value, form) == value; })
      .with_defaults({{"form", "NFC"}});
  functions.total("ascii", [](Text value) { return value.empty() ? 0 : take_code_point(value); });
  functions.strict("chr", [](int32_t code) { return character_numbered(code); });
  functions.total("starts_with", [](Text value, Text prefix) { return value.starts_with(prefix); });
  functions.alias("^@", "starts_with");
}

}  // namespace tufa
