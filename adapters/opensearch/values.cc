#include "adapters/opensearch/values.h"

#include "adapters/opensearch/search.h"
#include "core/datum.h"
#include "core/text_format.h"

namespace tufa::opensearch {
namespace {

using Kind = JsonValue::Kind;

/// A document may spell {"a": {"b": 1}} as {"a.b": 1}, and have lists at any level.
void find_at(const JsonObject& object, std::string_view path, std::vector<JsonValue>& found);

void find_below(JsonValue value, std::string_view path, std::vector<JsonValue>& found) {
  find_at(value, path, found);
  for (const JsonValue element : value.elements()) find_below(element, path, found);
}

void find_at(const JsonObject& object, std::string_view path, std::vector<JsonValue>& found) {
  for (const auto& [key, value] : object.members()) {
    if (!path.starts_with(key) || value.kind() == Kind::null) continue;
    if (path.size() == key.size()) {
      found.push_back(value);
    } else if (path[key.size()] == '.') {
      find_below(value, path.substr(key.size() + 1), found);
    }
  }
}

void flatten(JsonValue value, std::vector<JsonValue>& scalars) {
  if (value.kind() != Kind::array && value.kind() != Kind::null) scalars.push_back(value);
  for (const JsonValue element : value.elements()) flatten(element, scalars);
}

void append_json(const Field& field, const JsonObject& document, std::span<const JsonValue> found, Vector& out) {
  std::vector<std::string> parts = map_to_vector(found, &JsonValue::canonical);
  JsonFields dotted;
  for (const auto& [key, value] : document.members()) {
    if (key.starts_with(field.path) && key.size() > field.path.size() && key[field.path.size()] == '.')
      dotted.emplace_back(key.substr(field.path.size() + 1), value.canonical());
  }
  if (!dotted.empty() && found.size() == 1 && found[0].kind() == Kind::object) {
    for (const auto& [key, value] : found[0].members()) dotted.emplace_back(key, value.canonical());
    parts.clear();
  }
  if (!dotted.empty()) parts.push_back(canonical_object(std::move(dotted)));
  if (parts.empty()) return out.append_null();
  const std::string json = parts.size() == 1 ? parts[0] : canonical_array(parts);
  check_text(json);
  out.append(json);
}

// A number that is no integer may have been written again by the server, and is to read the same either way.
void append_text(JsonValue value, Vector& out) {
  std::string text = *value.as_text();
  if (value.kind() == Kind::number && text.find_first_of(".eE") != std::string::npos)
    text = fmt::format("{:#}", parse_number<double>(text));
  check_text(text);
  out.append(text);
}

}  // namespace

void append_scalar(JsonValue value, Vector& out) {
  if (value.kind() == Kind::null) return out.append_null();
  if (out.type() == TypeId::text) return append_text(value, out);
  const std::string text = *value.as_text();
  if (out.type() == TypeId::float4) return out.append(static_cast<float>(parse_number<double>(text)));
  if (out.type() != TypeId::timestamptz) return parse_into(out, text, {});
  const Numeric micros = Numeric::parse(text) * Numeric(1000) + Numeric(unix_epoch_days * micros_per_day);
  out.append(checked_timestamptz(micros.to_int64().value_or(INT64_MAX)));
}

// To an index, an empty list is no value.
void append_listed(const Field& field, std::span<const JsonValue> values, Vector& out) {
  if (values.empty()) return out.append_null();
  if (!is_array(field.type)) {
    if (values.size() > 1) throw several_values(field.path);
    return append_scalar(values[0], out);
  }
  Vector items(element_of(field.type));
  const std::vector<Datum> datums = map_to_vector(values, [&](JsonValue value) {
    append_scalar(value, items);
    return Datum::at(items, items.size() - 1);
  });
  out.append(ArrayValue::of(items.type(), datums).pack());
}

void append_from_document(const Field& field, const JsonObject& document, Vector& out) {
  std::vector<JsonValue> found;
  find_at(document, field.path, found);
  if (field.type == TypeId::jsonb) return append_json(field, document, found, out);
  std::vector<JsonValue> scalars;
  for (const JsonValue value : found) flatten(value, scalars);
  append_listed(field, scalars, out);
}

}  // namespace tufa::opensearch
