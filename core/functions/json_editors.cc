#include "core/error.h"
#include "core/functions/strict.h"
#include "core/lists.h"
#include "core/types/json.h"

// What makes a changed copy of a document.

namespace tufa {
namespace {

using Kind = JsonValue::Kind;
using Result = Owned<Jsonb>;

[[noreturn]] void refuse(std::string_view reason) { throw SqlError(sqlstate::invalid_parameter_value, "{}", reason); }

std::vector<std::string> elements_of(JsonValue array) {
  return map_to_vector(array.elements(), [](JsonValue element) { return std::string(element.text()); });
}

JsonFields fields_of(JsonValue object) {
  return map_to_vector(object.members(), [](JsonValue::Member& member) {
    return std::pair(std::move(member.first), std::string(member.second.text()));
  });
}

JsonValue container(Text document, std::string_view action) {
  if (!JsonValue(document).is_container()) refuse(fmt::format("cannot {} scalar", action));
  return JsonValue(document);
}

Result checked(std::string document) {
  JsonValue(document).check_depth();
  return Result(std::move(document));
}

std::string concatenate(JsonValue a, JsonValue b) {
  if (a.kind() == Kind::object && b.kind() == Kind::object) {
    JsonFields fields = fields_of(a);
    append_all(fields, fields_of(b));
    return canonical_object(std::move(fields));
  }
  std::vector<std::string> elements;
  for (JsonValue side : {a, b})
    append_all(elements, side.kind() == Kind::array ? elements_of(side) : std::vector{std::string(side.text())});
  return canonical_array(elements);
}

std::string without_keys(Text document, const std::vector<Datum>& keys) {
  const JsonValue whole = container(document, "delete from");
  JsonFields fields = fields_of(whole);
  std::vector<std::string> elements = elements_of(whole);
  for (const Datum& key : keys) {
    if (key.is_null) continue;
    std::erase_if(fields, [&](const auto& field) { return field.first == key.bytes; });
    std::erase(elements, json_string(key.bytes));
  }
  return whole.kind() == Kind::object ? canonical_object(std::move(fields)) : canonical_array(elements);
}

/// A change at the end of a path. Where the path leads nowhere, nothing changes.
struct Edit {
  enum class Action : uint8_t { erase, replace, replace_or_add, insert_before, insert_after };

  Result apply(Text document) const {
    if (path.dimensions.size() > 1) throw SqlError(sqlstate::array_subscript_error, "wrong number of array subscripts");
    const JsonValue whole = container(document, action == Action::erase ? "delete path in" : "set path in");
    const bool is_idle = path.items.empty() || (whole.text().size() == 2 && action < Action::replace_or_add);
    return checked(is_idle ? std::string(document) : within(whole, 0));
  }

  std::string within(JsonValue part, size_t depth) const {
    if (path.items[depth].is_null)
      throw SqlError(sqlstate::null_value_not_allowed, "path element at position {} is null", depth + 1);
    if (!part.is_container()) return std::string(part.text());
    return part.kind() == Kind::object ? within_object(fields_of(part), depth) : within_array(elements_of(part), depth);
  }

  std::string within_object(JsonFields fields, size_t depth) const {
    const std::string& key = path.items[depth].bytes;
    const bool is_last = depth + 1 == path.items.size();
    auto field = std::ranges::find(fields, key, &JsonFields::value_type::first);
    if (field == fields.end()) {
      if (is_last && action >= Action::replace_or_add) fields.emplace_back(key, value);
    } else if (is_last && action == Action::erase) {
      fields.erase(field);
    } else {
      if (is_last && action >= Action::insert_before) refuse("cannot replace existing key");
      field->second = is_last ? std::string(value) : within(JsonValue(field->second), depth + 1);
    }
    return canonical_object(std::move(fields));
  }

  std::string within_array(std::vector<std::string> elements, size_t depth) const {
    const std::optional<int32_t> given = path_index(path.items[depth].bytes);
    if (!given)
      throw SqlError(sqlstate::invalid_text_representation, R"(path element at position {} is not an integer: "{}")",
                     depth + 1, path.items[depth].bytes);
    const bool is_last = depth + 1 == path.items.size();
    const int64_t index = *given < 0 ? *given + std::ssize(elements) : *given;
    if (index < 0 || index >= std::ssize(elements)) {
      if (is_last && action >= Action::replace_or_add)
        elements.emplace(index < 0 ? elements.begin() : elements.end(), value);
    } else if (is_last && action == Action::erase) {
      elements.erase(elements.begin() + index);
    } else if (is_last && action >= Action::insert_before) {
      elements.emplace(elements.begin() + index + (action == Action::insert_after ? 1 : 0), value);
    } else {
      elements[index] = is_last ? std::string(value) : within(JsonValue(elements[index]), depth + 1);
    }
    return canonical_array(elements);
  }

  const ArrayValue& path;
  Action action;
  Text value;
};

using enum Edit::Action;

constexpr auto set_leniently = [](Jsonb document, const TextArray& path, std::optional<Jsonb> value, bool creates,
                                  std::optional<Text> for_null) {
  if (!for_null || (!value && for_null != "use_json_null" && for_null != "delete_key" && for_null != "return_target" &&
                    for_null != "raise_exception")) {
    refuse(R"(null_value_treatment must be "delete_key", "return_target", "use_json_null", or "raise_exception")");
  }
  if (!value && for_null == "raise_exception")
    throw SqlError(sqlstate::null_value_not_allowed, "JSON value must not be null");
  if (!value && for_null == "return_target") return Result(std::string(document));
  return Edit{path,
              !value && for_null == "delete_key" ? erase
              : creates                          ? replace_or_add
                                                 : replace,
              value.value_or(Jsonb("null"))}
      .apply(document);
};

/// With no blanks at all.
std::string without_null_fields(JsonValue value) {
  if (!value.is_container()) return value.kind() == Kind::string ? value.canonical() : std::string(value.text());
  if (value.kind() == Kind::array) return "[" + join(value.elements(), ",", without_null_fields) + "]";
  std::vector<JsonValue::Member> members = value.members();
  std::erase_if(members, [](const auto& member) { return member.second.kind() == Kind::null; });
  return "{" +
         join(members, ",",
              [](const auto& member) { return json_string(member.first) + ":" + without_null_fields(member.second); }) +
         "}";
}

std::string indented(JsonValue value, const std::string& margin) {
  if (!value.is_container()) return std::string(value.text());
  const std::string inner = margin + "    ";
  return value.text().front() +
         join(value.elements(), ",", [&](JsonValue element) { return inner + indented(element, inner); }) +
         join(value.members(), ",",
              [&](const auto& member) {
                return inner + json_string(member.first) + ": " + indented(member.second, inner);
              }) +
         margin + value.text().back();
}

}  // namespace

void add_json_editors(Functions& functions) {
  auto add = [&](std::string_view symbol, std::string_view name, auto lambda) {
    for (std::string_view each : {symbol, name}) functions.strict(each, lambda);
  };
  add("||", "jsonb_concat", [](Jsonb a, Jsonb b) { return checked(concatenate(JsonValue(a), JsonValue(b))); });
  add("-", "jsonb_delete", [](Jsonb document, Text key) { return Result(without_keys(document, {Datum::of(key)})); });
  add("-", "jsonb_delete",
      [](Jsonb document, const TextArray& keys) { return Result(without_keys(document, keys.items)); });
  add("-", "jsonb_delete", [](Jsonb document, int32_t index) {
    if (JsonValue(document).kind() == Kind::object) refuse("cannot delete from object using integer index");
    return Edit{ArrayValue::of(TypeId::text, {Datum::of(std::to_string(index))}), erase}.apply(document);
  });
  add("#-", "jsonb_delete_path", [](Jsonb document, const TextArray& path) {
    return Edit{path, erase}.apply(document);
  });
  functions
      .strict("jsonb_set",
              [](Jsonb document, const TextArray& path, Jsonb value, bool creates) {
                return Edit{path, creates ? replace_or_add : replace, value}.apply(document);
              })
      .with_defaults({{"create_if_missing", "true"}});
  functions.strict("jsonb_set_lax", set_leniently)
      .with_defaults({{"create_if_missing", "true"}, {"null_value_treatment", "use_json_null"}});
  functions
      .strict("jsonb_insert",
              [](Jsonb document, const TextArray& path, Jsonb value, bool after) {
                return Edit{path, after ? insert_after : insert_before, value}.apply(document);
              })
      .with_defaults({{"insert_after", "false"}});
  functions.strict("json_strip_nulls", [](Json document) {
    JsonValue(document).check_depth();
    return Owned<Json>(without_null_fields(JsonValue(document)));
  });
  functions.total("jsonb_strip_nulls", [](Jsonb document) {
    return Result(JsonValue(without_null_fields(JsonValue(document))).canonical());
  });
  functions.total("jsonb_pretty", [](Jsonb document) { return indented(JsonValue(document), "\n"); });
}

}  // namespace tufa
