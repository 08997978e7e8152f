#include "core/error.h"
#include "core/functions/accumulator.h"
#include "core/geometry/geojson.h"
#include "core/geometry/wkb.h"
#include "core/lists.h"
#include "core/types/composite_text.h"
#include "core/types/json.h"

// What makes json and jsonb from other values. Each function of json has its own habit with blanks, which shows.

namespace tufa {
namespace {

using enum TypeId;

/// ISO 8601's form: with a T, and with the minutes of an offset.
std::string iso_moment(std::string spelt, bool has_offset) {
  const size_t blank = spelt.find(' ');
  if (blank == std::string::npos) return spelt;
  spelt[blank] = 'T';
  const size_t end = std::min(spelt.find(' '), spelt.size());
  return has_offset && spelt[end - 3] != ':' ? spelt.insert(end, ":00") : spelt;
}

std::string json_of(const Datum& value, const TextStyle& style, std::string_view separator = ",") {
  if (value.is_null) return "null";
  auto nested = [&](const Datum& part) { return json_of(part, style); };
  if (value.type == json || value.type == jsonb) return value.bytes;
  if (value.type == TypeId::geometry) return geometry::as_json(geometry::unpack(value.as<Geometry>()));
  if (value.type == boolean) return value.as<bool>() ? "true" : "false";
  if (is_array(as_array(value.type))) return nest_items(ArrayValue::unpack(value.bytes), "[]", nested, separator);
  if (value.type == record) {
    return "{" +
           join(Record::unpack(value.bytes).fields, separator,
                [&](const Record::Field& field) { return json_string(field.name) + ":" + nested(field.value); }) +
           "}";
  }
  std::string spelt = value.to_string(style);
  const bool is_number = info(value.type).category == TypeCategory::number && !is_catalog_type(value.type);
  if (is_number && is_digit(spelt.back())) return spelt;
  return json_string(value.type == timestamp || value.type == timestamptz ? iso_moment(spelt, value.type == timestamptz)
                                                                          : spelt);
}

std::string member_of(const Datum& key, const Datum& value, const TextStyle& style) {
  if (key.is_null) throw SqlError(sqlstate::invalid_parameter_value, "key must not be null");
  if (is_array(key.type) || (TypeSet(json) | jsonb | record).contains(key.type)) {
    throw SqlError(sqlstate::invalid_parameter_value, "key value must be scalar, not array, composite, or json");
  }
  const std::string name = json_of(key, style);
  return (name.starts_with('"') ? name : json_string(name)) + " : " + json_of(value, style);
}

template <class T>
Owned<T> finished(std::string document) {
  return Owned<T>(std::same_as<T, Jsonb> ? JsonValue(document).canonical() : std::move(document));
}

template <class T>
Owned<T> object_of(const std::vector<Datum>& keys_and_values, const TextStyle& style) {
  if (keys_and_values.size() % 2 != 0)
    throw SqlError(sqlstate::invalid_parameter_value, "argument list must have even number of elements");
  std::vector<std::string> members;
  for (size_t i = 0; i < keys_and_values.size(); i += 2)
    members.push_back(member_of(keys_and_values[i], keys_and_values[i + 1], style));
  return finished<T>("{" + join(members, ", ") + "}");
}

template <class T>
Owned<T> object_from_texts(const std::vector<Datum>& keys_and_values, bool has_right_shape) {
  if (!has_right_shape || keys_and_values.size() % 2 != 0)
    throw SqlError(sqlstate::array_subscript_error, "there must be one value for each key");
  for (size_t i = 0; i < keys_and_values.size(); i += 2) {
    if (keys_and_values[i].is_null)
      throw SqlError(sqlstate::null_value_not_allowed, "null value not allowed for object key");
  }
  return object_of<T>(keys_and_values, {});
}

struct Gathering {
  size_t heap_bytes() const { return parts.capacity(); }

  const Environment* environment = nullptr;
  std::string parts;
};

template <class T>
struct ArrayGathering : Gathering {
  void add(const AnyValue& value) {
    if (!parts.empty()) parts += !value.is_null && (is_array(value.type) || value.type == record) ? ", \n " : ", ";
    parts += json_of(value, *environment);
  }
  std::optional<Owned<T>> finish() const {
    return parts.empty() ? std::nullopt : std::optional(finished<T>("[" + parts + "]"));
  }
};

template <class T>
struct ObjectGathering : Gathering {
  void add(const AnyValue& key, const AnyValue& value) {
    parts += (parts.empty() ? "" : ", ") + member_of(key, value, *environment);
  }
  std::optional<Owned<T>> finish() const {
    return parts.empty() ? std::nullopt : std::optional(finished<T>("{ " + parts + " }"));
  }
};

template <class T>
void add_builders(Functions& functions) {
  const std::string type(info(type_of<T>).name);
  functions.strict("to_" + type, [](Call call, const AnyValue& value) {
    return value.is_null ? std::nullopt : std::optional(finished<T>(json_of(value, call.environment)));
  });
  functions.total(type + "_build_array", [] { return T("[]"); });
  functions.strict(type + "_build_array", [](Call call, const Rest<any>& values) {
    return finished<T>("[" + join(values, ", ", [&](const Datum& value) { return json_of(value, call.environment); }) +
                       "]");
  });
  functions.total(type + "_build_object", [] { return T("{}"); });
  functions.strict(type + "_build_object",
                   [](Call call, const Rest<any>& parts) { return object_of<T>(parts, call.environment); });
  functions.strict(type + "_object", [](const TextArray& pairs) {
    return object_from_texts<T>(
        pairs.items, pairs.dimensions.size() < 2 || (pairs.dimensions.size() == 2 && pairs.dimensions[1].length == 2));
  });
  functions.strict(type + "_object", [](const TextArray& keys, const TextArray& values) {
    std::vector<Datum> pairs;
    for (size_t i = 0; i < std::min(keys.items.size(), values.items.size()); ++i)
      pairs.insert(pairs.end(), {keys.items[i], values.items[i]});
    return object_from_texts<T>(
        pairs, keys.items.size() == values.items.size() && keys.dimensions.size() < 2 && values.dimensions.size() < 2);
  });
  add_aggregate<ArrayGathering<T>>(functions, type + "_agg", Raises::sometimes);
  add_aggregate<ObjectGathering<T>>(functions, type + "_object_agg", Raises::sometimes);
}

Owned<Json> composite_to_json(Call call, Text packed, bool has_line_feeds) {
  return Owned<Json>(
      json_of(Datum::of(packed, call.args[0].vector->type()), call.environment, has_line_feeds ? ",\n " : ","));
}

}  // namespace

void add_json_builders(Functions& functions) {
  add_builders<Json>(functions);
  add_builders<Jsonb>(functions);
  functions
      .total("row_to_json",
             [](Call call, PackedRecord row, bool pretty) { return composite_to_json(call, row, pretty); })
      .with_defaults({{"pretty", "false"}});
  functions
      .total("array_to_json",
             [](Call call, PackedArray array, bool pretty) { return composite_to_json(call, array, pretty); })
      .with_defaults({{"pretty", "false"}});
}

}  // namespace tufa
