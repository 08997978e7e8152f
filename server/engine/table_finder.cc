#include "server/engine/table_finder.h"

#include "core/lists.h"

namespace tufa {
namespace {

std::optional<std::string> find_name(const Identifier& name, std::span<const std::string> names) {
  std::vector<size_t> found = name.find_in(names);
  if (found.size() > 1) {
    throw SqlError(sqlstate::ambiguous_alias, R"(name "{}" is ambiguous)", name.text)
        .with_hint(fmt::format(R"(Write "{}" or "{}", with the quotes.)", names[found[0]], names[found[1]]));
  }
  return found.empty() ? std::nullopt : std::optional(names[found[0]]);
}

SqlError no_such_table(const TableName& name) {
  return {sqlstate::undefined_table, R"(relation "{}{}{}" does not exist)", name.source ? name.source->text + "." : "",
          name.schema ? name.schema->text + "." : "", name.table.text};
}

}  // namespace

std::vector<Source*> TableFinder::sources_for(const TableName& name) const {
  const std::vector<std::string> names = engine_.source_names();
  std::vector<Source*> sources;
  for (const Identifier& wanted : name.source              ? std::vector{*name.source}
                                  : name.within != nullptr ? name.within->search_path
                                                           : settings_.search_path) {
    if (std::optional<std::string> found = find_name(wanted, names)) sources.push_back(&engine_.source(*found));
  }
  if (name.source && sources.empty()) {
    throw no_such_table(name).with_hint(names.empty() ? "There are no sources."
                                                      : fmt::format("The sources are {}.", join(names, ", ")));
  }
  return sources;
}

// A source that cannot be asked is an error here, and is never passed over: the name might be one of its own.
std::optional<TableFinder::Place> TableFinder::find_place(const TableName& name, Source::Look look,
                                                          std::vector<std::string>& seen) const {
  std::vector<std::pair<Place, std::vector<std::string>>> searched;
  for (Source* source : sources_for(name)) {
    std::optional<std::string> schema =
        name.schema ? find_name(*name.schema, source->schema_names(look, cancellation_)) : "";
    if (!schema) continue;
    std::vector<std::string> names = source->table_names(*schema, look, cancellation_);
    if (contains(names, name.table.text)) return Place{source, *schema, name.table.text};
    append_all(seen, names);
    searched.emplace_back(Place{source, *schema}, std::move(names));
  }
  // Only if no source has the exact name may one differ by case.
  for (const auto& [place, names] : searched) {
    if (std::optional<std::string> found = find_name(name.table, names))
      return Place{place.source, place.schema, *found};
  }
  return std::nullopt;
}

// A configured view may hide a table, and read that table under the same name.
const View* TableFinder::find_view(const TableName& name) {
  const bool is_temporary = name.source && name.source->text == temporary_schema;
  if (name.schema || (name.source && !is_temporary)) return nullptr;
  const auto own = std::ranges::find(temporary_views_, name.table.text, &View::name);
  if (own != temporary_views_.end() && (name.within == nullptr || contains(name.within->temporary_views, own->name))) {
    if (name.within == nullptr) temporary_views_named_.push_back(own->name);
    return &*own;
  }
  const std::vector<size_t> found = name.table.find_in(map_to_vector(engine_.views(), &View::name));
  const View* configured = found.empty() || is_temporary ? nullptr : &engine_.views()[found[0]];
  return configured == name.within ? nullptr : configured;
}

TablePtr TableFinder::find_table(const TableName& name) {
  std::vector<std::string> seen;
  std::optional<Place> place = find_place(name, Source::Look::cached, seen);
  if (!place) {
    seen.clear();
    place = find_place(name, Source::Look::fresh, seen);
  }
  if (!place) {
    for (std::span<const View> views : {temporary_views_, std::span(engine_.views())})
      append_all(seen, map_to_vector(views, &View::name));
    throw no_such_table(name).with_hint(suggest(name.table.text, seen));
  }

  if (!contains(sources_, place->source)) sources_.push_back(place->source);
  TablePtr table = place->source->table(place->schema, place->table, cancellation_);
  const auto* convention = &dynamic_cast<const SourceConvention&>(*table->convention);
  if (!contains(conventions_, convention)) conventions_.push_back(convention);
  return table;
}

void TableFinder::expire_catalogs() const {
  for (Source* source : sources_) source->expire_catalog();
}

}  // namespace tufa
