#include "core/error.h"
#include "core/functions/strict.h"
#include "core/lists.h"
#include "core/types/json.h"

// What looks into json and jsonb.

namespace tufa {
namespace {

using enum TypeId;
using Kind = JsonValue::Kind;
using Part = std::optional<JsonValue>;
using MaybeText = std::optional<std::string>;

Part follow(Text document, const std::vector<Datum>& path) {
  Part part(document);
  for (const Datum& step : path) {
    if (!part || step.is_null) return std::nullopt;
    const std::optional<int32_t> index = part->kind() == Kind::array ? path_index(step.bytes) : std::nullopt;
    part = index ? part->element(*index) : part->member(step.bytes);
  }
  return part;
}

/// A lone scalar of jsonb counts as an array of one.
template <class T>
Part element_of(T document, int32_t index) {
  const JsonValue whole(document);
  return std::same_as<T, Jsonb> && !whole.is_container() && (index == 0 || index == -1) ? whole : whole.element(index);
}

template <class T>
std::optional<T> as_json(Part part) {
  return part ? std::optional(T(part->text())) : std::nullopt;
}
MaybeText as_text(Part part) { return part ? part->as_text() : std::nullopt; }

JsonValue of_kind(Text document, Kind wanted, std::string_view action) {
  const JsonValue value(document);
  if (value.kind() == wanted) return value;
  throw SqlError(sqlstate::invalid_parameter_value, "cannot {} {}", action,
                 value.kind() == Kind::array ? "an array"
                 : value.is_container()      ? "an object"
                                             : "a scalar");
}

std::vector<JsonValue> elements_of(Text document) {
  return of_kind(document, Kind::array, "extract elements from").elements();
}
std::vector<JsonValue::Member> members_of(Text document) {
  return of_kind(document, Kind::object, "take the fields of").members();
}

template <class Convert>
Set<Record> pairs_of(Text document, Convert convert) {
  return Set<Record>(map_to_vector(members_of(document), [&](const JsonValue::Member& member) {
    return Record{{{"key", Datum::of(member.first)}, {"value", Datum::of(convert(member.second))}}};
  }));
}

MaybeText spelt_for(TypeId type, JsonValue value) {
  if (value.kind() == Kind::null) return std::nullopt;
  if (!is_array(type) || value.kind() == Kind::string)
    return type == json || type == jsonb ? std::string(value.text()) : value.as_text();
  return "{" +
         join(of_kind(value.text(), Kind::array, "make an array from").elements(), ",",
              [&](JsonValue item) {
                if (item.kind() == Kind::array) return *spelt_for(type, item);
                const MaybeText spelt = spelt_for(tufa::element_of(type), item);
                return spelt ? '"' +
                                   join(*spelt, "",
                                        [](char c) {
                                          return c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
                                        }) +
                                   '"'
                             : "NULL";
              }) +
         "}";
}

template <class T>
void add_readers(Functions& functions) {
  auto named = [](std::string_view rest) { return fmt::format("{}_{}", info(type_of<T>).name, rest); };
  // Only json can hold an escape that text cannot.
  constexpr Raises raises = std::same_as<T, Jsonb> ? Raises::never : Raises::sometimes;
  functions.strict(
      "->", [](T document, Text key) { return as_json<T>(JsonValue(document).member(key)); }, raises);
  functions.strict(
      "->>", [](T document, Text key) { return as_text(JsonValue(document).member(key)); }, raises);
  functions.strict(
      "->", [](T document, int32_t index) { return as_json<T>(element_of(document, index)); }, raises);
  functions.strict(
      "->>", [](T document, int32_t index) { return as_text(element_of(document, index)); }, raises);
  functions.strict(
      "#>", [](T document, const TextArray& path) { return as_json<T>(follow(document, path.items)); }, raises);
  functions.strict(
      "#>>", [](T document, const TextArray& path) { return as_text(follow(document, path.items)); }, raises);
  functions.strict(
      named("extract_path"), [](T document, const Rest<text>& path) { return as_json<T>(follow(document, path)); },
      raises);
  functions.strict(
      named("extract_path_text"), [](T document, const Rest<text>& path) { return as_text(follow(document, path)); },
      raises);
  functions.strict(function_name::json_column, [](T document, Text key, int32_t oid) {
    const Part value = of_kind(document, Kind::object, "make a record from").member(key);
    return value ? spelt_for(*type_with_oid(oid), *value) : std::nullopt;
  });
  functions.total(named("typeof"), [](T document) { return JsonValue(document).kind_name(); });
  functions.strict(named("array_length"), [](T document) {
    return static_cast<int32_t>(of_kind(document, Kind::array, "get array length of").elements().size());
  });

  functions.strict(named("object_keys"), [](T document) {
    return Set<std::string>(map_to_vector(members_of(document), &JsonValue::Member::first));
  });
  functions
      .strict(named("array_elements"),
              [](T document) { return Set<std::optional<T>>(map_to_vector(elements_of(document), as_json<T>)); })
      .fields = {{"value", type_of<T>}};
  functions
      .strict(named("array_elements_text"),
              [](T document) { return Set<MaybeText>(map_to_vector(elements_of(document), as_text)); })
      .fields = {{"value", text}};
  functions.strict(named("each"), [](T document) { return pairs_of(document, as_json<T>); }).fields = {
      {"key", text}, {"value", type_of<T>}};
  functions.strict(named("each_text"), [](T document) { return pairs_of(document, as_text); }).fields = {
      {"key", text}, {"value", text}};
}

bool contains_part(JsonValue whole, JsonValue part) {
  if (whole.kind() != part.kind()) return false;
  if (!whole.is_container()) return sql_equal(Jsonb(whole.text()), Jsonb(part.text()));
  const std::vector<JsonValue> elements = whole.elements();
  return std::ranges::all_of(part.members(),
                             [&](const JsonValue::Member& wanted) {
                               const Part own = whole.member(wanted.first);
                               return own && contains_part(*own, wanted.second);
                             }) &&
         std::ranges::all_of(part.elements(), [&](JsonValue wanted) {
           return std::ranges::any_of(elements, [&](JsonValue own) { return contains_part(own, wanted); });
         });
}

/// At the top only, an array also contains a lone scalar.
bool contains_document(Text whole, Text part) {
  const bool is_lone = JsonValue(whole).kind() == Kind::array && !JsonValue(part).is_container();
  return contains_part(JsonValue(whole), JsonValue(is_lone ? Text(canonical_array({std::string(part)})) : part));
}

bool has_key(Text document, Text key) {
  return JsonValue(document).member(key) || contains_document(document, json_string(key));
}

}  // namespace

void add_json_readers(Functions& functions) {
  add_readers<Json>(functions);
  add_readers<Jsonb>(functions);
  functions.total("@>", [](Jsonb whole, Jsonb part) { return contains_document(whole, part); });
  functions.total("<@", [](Jsonb part, Jsonb whole) { return contains_document(whole, part); });
  functions.total("?", [](Jsonb document, Text key) { return has_key(document, key); });
  functions.total("?|", [](Jsonb document, const TextArray& keys) {
    return std::ranges::any_of(keys.items,
                               [&](const Datum& key) { return !key.is_null && has_key(document, key.bytes); });
  });
  functions.total("?&", [](Jsonb document, const TextArray& keys) {
    return std::ranges::all_of(keys.items,
                               [&](const Datum& key) { return key.is_null || has_key(document, key.bytes); });
  });
  for (auto [name, meaning] : {std::pair("jsonb_contains", "@>"),
                               {"jsonb_contained", "<@"},
                               {"jsonb_exists", "?"},
                               {"jsonb_exists_any", "?|"},
                               {"jsonb_exists_all", "?&"}}) {
    const std::vector<TypeId> parameters = functions.overloads(meaning).back().accepted;
    Function twin = *functions.find(meaning, parameters);
    twin.name = name;
    functions.add(std::move(twin));
  }
}

}  // namespace tufa
