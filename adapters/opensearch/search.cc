#include "adapters/opensearch/search.h"

namespace tufa::opensearch {
namespace {

using enum Field::Origin;

std::string field_to_fetch(const Field& field) {
  const std::string path = json_string(field.path);
  return element_of(field.type) == TypeId::timestamptz ? object_of({{"field", path}, {"format", R"("epoch_millis")"}})
                                                       : path;
}

// To cut a document down, the server reads and writes it again, which would round the numbers in a jsonb.
JsonFields ask_for_documents(const Search& search) {
  constexpr size_t most_doc_values = 100;
  std::vector<std::string> from_index;
  std::vector<std::string> parsed_fields;
  std::vector<std::string> from_source;
  std::vector<std::string> paths;  // A field that is asked for twice has its values twice.
  bool needs_whole = false;
  bool needs_id = false;
  for (const auto& [function, field] : search.outputs) {
    needs_whole |= field->type == TypeId::jsonb;
    needs_id |= field->origin == id;
    if (field->origin == source) from_source.push_back(json_string(field->path));
    if ((field->origin != doc_values && field->origin != parsed) || contains(paths, field->path)) continue;
    const bool has_room = from_index.size() + search.singles.size() < most_doc_values;
    (field->origin == doc_values && has_room ? from_index : parsed_fields).push_back(field_to_fetch(*field));
    paths.push_back(field->path);
  }
  for (const std::string& path : search.singles) {
    if (!contains(paths, path)) from_index.push_back(json_string(path));
  }

  JsonFields body;
  if (!from_index.empty()) body.emplace_back("docvalue_fields", list_of(from_index));
  if (!parsed_fields.empty()) body.emplace_back("fields", list_of(parsed_fields));
  if (needs_whole || needs_id || !from_source.empty() || !parsed_fields.empty()) {
    body.emplace_back("_source", needs_whole ? "true" : from_source.empty() ? "false" : list_of(from_source));
  } else {
    body.emplace_back("stored_fields", R"("_none_")");
  }
  if (!search.sort.empty()) body.emplace_back("sort", list_of(search.sort));
  if (search.limit) body.emplace_back("size", std::to_string(*search.limit));
  return body;
}

// An index that lacks the field would take it for a string, and refuse the key at which the next page starts.
std::string_view kind_of_key(const Field& field) {
  return field.type == TypeId::text           ? "string"
         : integer_types.contains(field.type) ? "long"
                                              : field.mapped_type.c_str();
}

// The sum of no values comes as 0, and all come as doubles. Stats has what it takes to see through both.
JsonFields ask_for_groups(const Search& search, JsonFields composite, JsonFields aggregations) {
  JsonFields calls;
  for (size_t i = 0; i < search.outputs.size(); ++i) {
    const auto& [function, field] = search.outputs[i];
    if (function.empty() || field == nullptr) continue;
    calls.emplace_back(name_at(i), object_of(function == "count" ? "value_count" : "stats",
                                             object_of("field", json_string(field->path))));
  }
  std::vector<std::string> keys;
  for (const Field* key : *search.group_keys) {
    const std::string terms = object_of({{"field", json_string(key->path)},
                                         {"missing_bucket", "true"},
                                         {"value_type", json_string(kind_of_key(*key))}});
    keys.push_back(object_of(name_at(keys.size()), object_of("terms", terms)));
  }
  if (!keys.empty()) {
    composite.emplace_back("sources", list_of(keys));
    JsonFields grouping{{"composite", object_of(composite)}};
    if (!calls.empty()) grouping.emplace_back("aggs", object_of(calls));
    calls = {{"groups", object_of(grouping)}};
  }
  append_all(aggregations, calls);
  JsonFields body{{"size", "0"}};
  if (!aggregations.empty()) body.emplace_back("aggs", object_of(aggregations));
  return body;
}

}  // namespace

std::string Search::statement(const std::string& query) const {
  return fmt::format("/{}/_search {}", index, object_of(body(query)));
}

std::string Search::query_in(std::string_view statement) {
  return std::string(JsonObject(JsonValue(statement.substr(statement.find(' ')))).at("query").text());
}

JsonFields Search::body(const std::string& query, const JsonFields& composite, const JsonFields& aggregations) const {
  return concatenated<JsonFields::value_type>(
      {{"query", query}}, group_keys ? ask_for_groups(*this, composite, aggregations) : ask_for_documents(*this));
}

SqlError several_values(const std::string& field) {
  return SqlError(sqlstate::cardinality_violation, R"(a document has several values in the field "{}")",
                  printable(field))
      .with_hint(
          fmt::format("To read it as an array, add arrays = [{}] to the source or to its table.", json_string(field)));
}

}  // namespace tufa::opensearch
