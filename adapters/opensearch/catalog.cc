#include "adapters/opensearch/catalog.h"

#include <set>

#include "adapters/opensearch/mapping.h"

namespace tufa::opensearch {
namespace {

// A pattern that matches nothing would otherwise be a table with no rows.
Answer mappings_of(Client& client, const TableSettings& settings) {
  return client.ask("GET", fmt::format("/{}/_mapping?allow_no_indices=false", settings.index));
}

}  // namespace

std::vector<std::string> list_indexes(Client& client) {
  const Answer answer = client.ask("GET", "/_resolve/index/*");
  std::vector<std::string> names;
  for (const std::string_view kind : {"indices", "aliases", "data_streams"}) {
    for (const JsonValue entry : answer.list(kind)) names.push_back(JsonObject(entry).text("name"));
  }
  std::erase_if(names, [](const std::string& name) { return name.starts_with('.'); });
  return names;
}

std::string version_of(Client& client, const TableSettings& settings) try {
  const Answer indexes = mappings_of(client, settings);
  std::set<std::string_view> different;
  for (const auto& [name, mapping] : indexes.members()) different.insert(mapping.text());
  return join(different, ",");
} catch (const SqlError& error) {
  if (error.state != sqlstate::source_schema_changed) throw;
  return "";
}

void describe_columns(Client& client, const TableSettings& settings, Table& table) {
  table.columns = columns_from(mappings_of(client, settings), settings.arrays);
  table.native = settings;
}

// With no query, a minimum or a maximum comes from one look into the index.
void measure_table(Client& client, Table& table) {
  constexpr size_t most_fields = 100;
  std::vector<Field*> integers;
  JsonFields extremes;
  for (TableColumn& column : table.columns) {
    auto* field = std::any_cast<Field>(&column.native);
    if (!field->is_searchable || !integer_types.contains(field->type) || integers.size() == most_fields) continue;
    for (const char* function : {"min", "max"}) {
      extremes.emplace_back(function + std::to_string(integers.size()),
                            object_of(function, object_of("field", json_string(field->path))));
    }
    integers.push_back(field);
  }
  const Answer answer =
      client.search(TableSettings::of(table).index,
                    {{"size", "0"}, {"track_total_hits", "true"}, {"aggs", object_of(extremes)}}, false);
  table.rows = answer.object("hits").object("total").integer("value");
  const JsonObject results = answer.object("aggregations");
  for (size_t i = 0; i < extremes.size(); ++i) {
    const std::string value = results.object(extremes[i].first).text("value");
    std::optional<double>& largest = integers[i / 2]->largest;
    largest = std::max(largest.value_or(0), value.empty() ? 0 : std::abs(parse_number<double>(value)));
  }
}

}  // namespace tufa::opensearch
