#include "adapters/opensearch/mapping.h"

#include <fnmatch.h>

#include <map>
#include <set>

namespace tufa::opensearch {
namespace {

using enum Field::Origin;
using Fields = std::map<std::string, Field>;

struct Kind {
  std::string_view name;
  TypeId type;
  Field::Origin origin;
  bool compares_exactly = false;
};

// The others are jsonb. Some of these are rounded, by the index or by Tufa, or have an order of their own.
constexpr auto kinds = std::to_array<Kind>({
    {"boolean", TypeId::boolean, doc_values, true},
    {"byte", TypeId::int2, doc_values, true},
    {"short", TypeId::int2, doc_values, true},
    {"integer", TypeId::int4, doc_values, true},
    {"long", TypeId::int8, doc_values, true},
    {"unsigned_long", TypeId::numeric, doc_values},
    {"half_float", TypeId::float4, doc_values},
    {"float", TypeId::float4, doc_values, true},
    {"double", TypeId::float8, doc_values, true},
    {"scaled_float", TypeId::float8, parsed},  // Its doc values give 19.99 as 19.990000000000002.
    {"date", TypeId::timestamptz, doc_values, true},
    {"date_nanos", TypeId::timestamptz, doc_values},
    {"ip", TypeId::text, doc_values},
    {"keyword", TypeId::text, doc_values, true},
    {"constant_keyword", TypeId::text, source},  // OpenSearch's doc values give the index's name.
    {"match_only_text", TypeId::text, source},
    {"search_as_you_type", TypeId::text, source},
    {"text", TypeId::text, source},
    {"version", TypeId::text, source},
    {"wildcard", TypeId::text, source},
});

bool is_within(std::string_view path, std::string_view object) {
  return path.starts_with(object) && (path.size() == object.size() || path[object.size()] == '.');
}

std::optional<Field::ExactText> as_exact_text(const std::string& path, const JsonObject& how) {
  if (how.text("type") != "keyword" || how.text("index") == "false" || how.find("normalizer") ||
      how.find("null_value") || how.find("script"))
    return std::nullopt;
  return {{path, how.find("ignore_above") ? static_cast<size_t>(how.integer("ignore_above")) : SIZE_MAX,
           how.text("doc_values") != "false"}};
}

Field field_from(const std::string& path, const JsonObject& how) {
  Field field{path, how.text("type")};
  const auto* kind = std::ranges::find(kinds, field.mapped_type, &Kind::name);
  if (kind == kinds.end() || contains(path, '*')) return field;  // In a search, that would be a wildcard.
  field.type = kind->type;
  field.origin = kind->origin;
  if (field.origin == doc_values && how.text("doc_values") == "false") field.origin = parsed;
  if (field.mapped_type == "keyword" && (field.origin == parsed || how.find("ignore_above") || how.find("normalizer")))
    field.origin = source;
  field.is_sortable = field.origin == doc_values && kind->compares_exactly;
  field.is_searchable = field.is_sortable && how.text("index") != "false";
  if (field.origin != source) return field;
  field.exact_text = as_exact_text(path, how);
  for (const JsonObject others = how.object("fields"); const auto& [name, other] : others.members()) {
    if (field.exact_text || how.text("index") == "false") break;
    field.exact_text = as_exact_text(fmt::format("{}.{}", path, name), other);
  }
  return field;
}

void stop_pushing(Field& field) {
  field.is_sortable = field.is_searchable = false;
  field.exact_text.reset();
  if (field.origin == doc_values) field.origin = field.mapped_type == "keyword" ? source : parsed;
}

/// The fields of one index.
class Mapping {
 public:
  explicit Mapping(const JsonObject& mapping) : source_(mapping.object("_source")) {
    add(mapping, "");
    for (auto& [path, field] : fields) {
      field.is_lost = !is_kept(path);
      // Its index has other fields' values too.
      if (copy_targets_.contains(path)) field.exact_text.reset();
    }
    for (const auto& [alias, path] : aliases_) {
      if (fields.contains(path)) fields[alias] = fields.at(path);
    }
  }

  Fields fields;
  bool skips_fields = false;  // Its documents may have some that it does not index.

 private:
  void add(const JsonObject& object, const std::string& prefix) {
    skips_fields |= object.text("dynamic").starts_with("false") || object.text("enabled") == "false";
    for (const JsonObject properties = object.object("properties"); const auto& [name, value] : properties.members()) {
      const JsonObject how = value;
      if (how.text("type") == "alias") {
        aliases_[prefix + name] = how.text("path");
        continue;
      }
      fields[prefix + name] = field_from(prefix + name, how);
      for (const JsonValue target : how.list("copy_to")) copy_targets_.insert(target.as_text().value_or(""));
      if (how.find("properties")) objects_.insert(prefix + name);
      if (how.text("type") != "nested") add(how, prefix + name + ".");
    }
  }

  bool is_kept(const std::string& path) const {
    auto matches = [&](JsonValue pattern) {
      const std::string text = pattern.as_text().value_or("");
      return fnmatch(text.c_str(), path.c_str(), 0) == 0 || fnmatch((text + ".*").c_str(), path.c_str(), 0) == 0;
    };
    auto includes_part = [&](JsonValue pattern) {
      const std::string text = pattern.as_text().value_or("");
      return matches(pattern) || is_within(text, path) || (text.starts_with('*') && objects_.contains(path));
    };
    const std::vector<JsonValue> includes = source_.list("includes");
    return source_.text("enabled") != "false" && std::ranges::none_of(source_.list("excludes"), matches) &&
           (includes.empty() || std::ranges::any_of(includes, includes_part));
  }

  JsonObject source_;
  std::set<std::string> objects_;
  std::set<std::string> copy_targets_;
  std::map<std::string, std::string> aliases_;
};

void merge(Field& field, Field other) {
  if (field == other) return;
  const bool has_doc_values = field.origin == doc_values && other.origin == doc_values;
  for (Field* each : {&field, &other}) stop_pushing(*each);
  field.is_lost |= other.is_lost || field.path != other.path;
  if (integer_types.contains(field.type) && integer_types.contains(other.type)) {
    field.type = std::max(field.type, other.type);
  } else if (field.type != other.type) {
    field = {.path = field.path, .is_lost = field.is_lost};
  } else if (has_doc_values) {
    field.origin = doc_values;
  } else if (other.origin == source) {
    field.origin = source;
  }
}

Fields fields_of_all(const JsonObject& indexes) {
  std::set<std::string_view> texts;
  for (const auto& [name, index] : indexes.members()) texts.insert(JsonObject(index).at("mappings").text());
  const auto mappings = map_to_vector(texts, [](std::string_view text) { return Mapping(JsonValue(text)); });
  Fields all;
  for (const Mapping& mapping : mappings) {
    for (const auto& [name, field] : mapping.fields) merge(all.try_emplace(name, field).first->second, field);
  }
  for (const Mapping& mapping : mappings) {
    for (auto& [name, field] : all) {
      if (mapping.skips_fields && !mapping.fields.contains(name)) field.exact_text.reset();
    }
  }
  return all;
}

TableColumn column_for(std::string name, Field field) {
  const bool is_of_document = field.origin == id || field.origin == index_name || field.origin == document;
  const bool is_hidden = field.origin == index_name || field.origin == document || name.find('.') != std::string::npos;
  return {.name = std::move(name),
          .type = field.type,
          .nullable = !is_of_document,
          .native = field,
          .is_hidden = is_hidden};
}

}  // namespace

std::vector<TableColumn> columns_from(const JsonObject& indexes, const std::vector<std::string>& arrays) {
  std::vector<TableColumn> columns{column_for("_id", {"_id", "", TypeId::text, id})};
  for (auto& [name, field] : fields_of_all(indexes)) {
    auto covers = [&path = field.path](const std::string& array) { return is_within(path, array); };
    if (field.type != TypeId::jsonb && std::ranges::any_of(arrays, covers)) {
      stop_pushing(field);  // Doc values are sorted, and may have lost their repeats.
      field.type = array_of(field.type);
    }
    field.is_lost &= field.origin != doc_values;
    if (is_valid_text(name)) columns.push_back(column_for(name, field));
  }
  columns.push_back(column_for("_index", {"_index", "", TypeId::text, index_name}));
  columns.push_back(column_for("_source", {"_source", "", TypeId::jsonb, document}));
  std::stable_partition(columns.begin(), columns.end(), [](const TableColumn& column) { return !column.is_hidden; });
  return columns;
}

}  // namespace tufa::opensearch
