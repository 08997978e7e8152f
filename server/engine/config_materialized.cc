#include "core/types/time_zone.h"
#include "optimizer/views/tiles.h"
#include "server/engine/config_entry.h"

// [materialized_views.NAME] and [lattices.NAME].

namespace tufa::config_file {
namespace {

Entry required(const Entry& table, std::string_view key) {
  const std::optional<Entry> entry = table.find(key);
  if (!entry) table.fail(bad("has no {}", key));
  return *entry;
}

MaterializedConfig read_common_keys(const Entry& table, const Config& config,
                                    const std::vector<std::string>& own_keys) {
  table.check([&] { check_name(table.name(), "view"); });
  table.allow_only(concatenated(own_keys, {"max_staleness", "refresh", "time_zone"}));
  if (std::ranges::count(config.views, table.name(), &View::name) > 0 ||
      std::ranges::count(config.materialized_views, table.name(), &MaterializedConfig::name) > 0)
    table.fail(bad("there is a view of that name already"));
  auto span_in = [](const Entry& entry) {
    if (entry.time().count() <= 0) entry.fail(bad("must be more than 0"));
    return entry.time();
  };
  MaterializedConfig view{.name = table.name(), .max_staleness = span_in(required(table, "max_staleness"))};
  const std::optional<Entry> refresh = table.find("refresh");
  if (!refresh || refresh->as_option().value != "manual")
    view.refresh_interval = refresh ? span_in(*refresh) : (view.max_staleness + std::chrono::milliseconds(1)) / 2;
  if (const std::optional<Entry> zone = table.find("time_zone"))
    view.time_zone = zone->or_fail(TimeZone::named(zone->text()), "a zone such as Europe/Paris").name();
  return view;
}

std::vector<std::string> texts_in(const Entry& entry) {
  if (!entry.is_list() || entry.texts().empty()) entry.fail(bad("must be a list of one string or more"));
  return entry.texts();
}

}  // namespace

void read_materialized_view(const Entry& table, Config& config) {
  MaterializedConfig view = read_common_keys(table, config, {"query", "table", "filled_at", "lossless_joins"});
  if (const std::optional<Entry> entry = table.find("lossless_joins")) view.has_lossless_joins = entry->flag();
  if (const std::optional<Entry> entry = table.find("table")) {
    view.table = entry->text();
    const auto parts = split_names(view.table, '.').value_or(std::vector<Identifier>());
    if (parts.size() != 2 && parts.size() != 3) entry->fail(bad("must be source.table or source.schema.table"));
    const Entry filled_at = required(table, "filled_at");
    read_select(filled_at, view.filled_at = filled_at.text());
  } else if (const std::optional<Entry> filled_at = table.find("filled_at")) {
    filled_at->fail(bad("is only for a view that has a table"));
  }
  if (view.table.empty() || table.find("query")) {
    const Entry query = required(table, "query");
    config.views.push_back({.name = view.name, .select = read_select(query, view.query = query.text())});
  }
  if (view.query.empty() && view.time_zone.empty())
    table.fail(bad("needs a query, or else the time_zone that its source refreshes it in"));
  config.materialized_views.push_back(std::move(view));
}

void read_lattice(const Entry& table, Config& config) {
  constexpr size_t most_dimensions = 31;
  MaterializedConfig view = read_common_keys(table, config, {"star", "dimensions", "measures", "tiles", "size"});
  MaterializedConfig::Lattice& lattice = view.lattice.emplace(MaterializedConfig::Lattice());
  // Each part is parsed by itself first, so that an error names its key. A comment ends with its line.
  auto expressions_in = [](const Entry& entry) {
    std::vector<std::string> texts = texts_in(entry);
    for (const std::string& text : texts) read_select(entry, fmt::format("SELECT {}\n, 1", text));
    return texts;
  };
  const Entry star = required(table, "star");
  read_select(star, fmt::format("SELECT FROM {}\nGROUP BY 1", star.text()));
  const Entry dimensions = required(table, "dimensions");
  std::vector<std::string> outputs = expressions_in(dimensions);
  lattice.dimensions = outputs.size();
  if (const std::optional<Entry> measures = table.find("measures")) append_all(outputs, expressions_in(*measures));
  lattice.measures = outputs.size() - lattice.dimensions;
  view.query = fmt::format("SELECT {}\nFROM {}\nGROUP BY 1", join(outputs, "\n, "), star.text());
  for (size_t position = 2; position <= lattice.dimensions; ++position) view.query += fmt::format(", {}", position);
  read_select(table, view.query);

  if (const std::optional<Entry> tiles = table.find("tiles")) lattice.tiles = map_to_vector(tiles->items(), texts_in);
  if (const std::optional<Entry> size = table.find("size")) lattice.size = size->size();
  if (lattice.tiles.empty() && lattice.size == 0) table.fail(bad("needs tiles, or a size to pick them within"));
  if (lattice.dimensions > (lattice.size > 0 ? most_dimensions_to_pick_from : most_dimensions))
    dimensions.fail(bad("there may be {}, or with no size, {}", most_dimensions_to_pick_from, most_dimensions));
  config.materialized_views.push_back(std::move(view));
}

}  // namespace tufa::config_file
