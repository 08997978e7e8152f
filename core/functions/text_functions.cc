#include "core/error.h"
#include "core/functions/like.h"
#include "core/functions/strict.h"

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
void add_substring(Functions& functions) {
  functions.strict(
      "substr", [](T value, int32_t from) { return substring(value, from); }, Raises::never);
  functions.strict("substr", [](T value, int32_t from, int32_t count) { return substring(value, from, count); });
}

// The padding of char(n) counts in LIKE, though not in comparisons.
template <class T>
void add_like(Functions& functions) {
  constexpr Raises raises = Raises::for_some_patterns;
  functions.strict(
      "~~", [](T value, Text pattern) { return matches_like(value, pattern); }, raises);
  functions.strict(
      "~~*", [](T value, Text pattern) { return matches_like(to_lower(value), to_lower(pattern)); }, raises);
}

void add_concatenation(Functions& functions) {
  functions.strict(
      "||", [](Text a, Text b) { return concatenate(a, b); }, Raises::never);
  functions.strict(
      "||", [](Bytes a, Bytes b) { return OwnedBytes(concatenate(a, b)); }, Raises::never);
  for_each_native_type([&]<class T>(const T&) {
    if (info(type_of<T>).category == TypeCategory::string) return;
    functions.accept("||", {type_of<T>, text}, {text, text});
    functions.accept("||", {text, type_of<T>}, {text, text});
  });
}

}  // namespace

void add_text_functions(Functions& functions) {
  add_concatenation(functions);

  add_like<Text>(functions);
  add_like<PaddedText>(functions);
  functions.strict("~~", [](Bytes value, Bytes pattern) { return matches_like(value, pattern, true); });
  functions.strict("like_escape", [](Text pattern, Text escape) { return with_backslash_escape(pattern, escape); });
  functions.reserve("like_escape", {bytea, bytea});

  functions.strict(
      "lower", [](Text value) { return to_lower(value); }, Raises::never);
  functions.strict(
      "upper", [](Text value) { return to_upper(value); }, Raises::never);

  functions.strict(
      "length", [](Text value) { return count_of(character_count(value)); }, Raises::never);
  functions.alias("char_length", "length");
  functions.alias("character_length", "length");
  functions.strict(
      "length", [](Bytes value) { return count_of(value.size()); }, Raises::never);
  functions.strict(
      "octet_length", [](Text value) { return count_of(value.size()); }, Raises::never);
  functions.strict(
      "octet_length", [](PaddedText value) { return count_of(value.size()); }, Raises::never);
  functions.strict(
      "octet_length", [](Bytes value) { return count_of(value.size()); }, Raises::never);

  add_substring<Text>(functions);
  add_substring<Bytes>(functions);
  functions.alias("substring", "substr");
  functions.reserve("substring", {text, text});
  functions.reserve("substring", {text, text, text});
}

}  // namespace tufa
