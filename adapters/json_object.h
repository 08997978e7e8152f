#pragma once

#include "core/error.h"
#include "core/lists.h"
#include "core/types/json.h"
#include "core/types/scalar_text.h"
#include "core/types/text.h"

namespace tufa {

/// The members of an object that a server has sent. It views that text.
class JsonObject {
 public:
  JsonObject() = default;
  /// Implicit, so that lookups chain. It is empty for what is no object.
  JsonObject(std::optional<JsonValue> value) : members_(value ? value->members() : decltype(members_)()) {}
  JsonObject(JsonValue value) : members_(value.members()) {}

  const std::vector<JsonValue::Member>& members() const { return members_; }
  std::optional<JsonValue> find(std::string_view key) const {
    const auto found = std::ranges::find(members_, key, &JsonValue::Member::first);
    return found != members_.end() ? std::optional(found->second) : std::nullopt;
  }
  JsonValue at(std::string_view key) const {
    if (const std::optional<JsonValue> value = find(key)) return *value;
    throw SqlError(sqlstate::source_error, R"(the server's answer has no "{}")", key);
  }
  JsonObject object(std::string_view key) const { return find(key); }
  std::vector<JsonValue> list(std::string_view key) const { return find(key).value_or(JsonValue("[]")).elements(); }
  /// Empty if it is missing or null.
  std::string text(std::string_view key) const { return find(key).value_or(JsonValue("null")).as_text().value_or(""); }
  int64_t integer(std::string_view key) const { return parse_number<int64_t>(at(key).text()); }

 private:
  std::vector<JsonValue::Member> members_;
};

/// From keys and the JSON text of their values, in this order.
inline std::string object_of(const JsonFields& fields) {
  return "{" + join(fields, ",", [](const auto& field) { return json_string(field.first) + ":" + field.second; }) + "}";
}
inline std::string object_of(std::string key, std::string value) {
  return object_of(JsonFields{{std::move(key), std::move(value)}});
}
inline std::string list_of(const std::vector<std::string>& values) { return "[" + join(values, ",") + "]"; }

}  // namespace tufa
