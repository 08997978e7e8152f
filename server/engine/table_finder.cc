#include "server/engine/table_finder.h"

#include "core/lists.h"
#include "server/catalog/system_tables.h"
#include "server/engine/session.h"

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

bool TableFinder::is_configured(const View* view) const {
  return std::ranges::any_of(setup_.views(), [&](const View& each) { return &each == view; });
}

// Some tools write database.source.table. A source of the database's name keeps its own other schemas.
TableName TableFinder::within_database(TableName name) const {
  if (!name.schema || name.source->text != session_.session.login().database) return name;
  const std::vector<std::string> sources = setup_.source_names(grants_for(name));
  if (std::optional<std::string> source = find_name(*name.source, sources)) {
    if (!find_name(*name.schema, sources) || find_schema(name, setup_.source(*source), Source::Look::cached))
      return name;
  }
  name.source = std::exchange(name.schema, std::nullopt);
  return name;
}

TablePtr TableFinder::find_in_system(const TableName& name) const {
  if (name.schema) return nullptr;
  // A source that has the name keeps it.
  if (name.source && name.source->text == gateway_schema && !name.source->find_in(setup_.source_names()).empty())
    return nullptr;
  if (name.source) return find_system_table(name.source->text, name.table.text);
  if (TablePtr table = find_system_table(catalog_schema, name.table.text)) return table;
  const std::vector<Identifier>& path =
      name.within != nullptr ? name.within->search_path : session_.settings->search_path;
  const bool is_on_path = std::ranges::count(path, information_schema, &Identifier::text) > 0;
  return is_on_path ? find_system_table(information_schema, name.table.text) : nullptr;
}

std::vector<Source*> TableFinder::sources_for(const TableName& name) const {
  const std::vector<std::string> names = setup_.source_names(grants_for(name));
  std::vector<Source*> sources;
  for (const Identifier& wanted : name.source              ? std::vector{*name.source}
                                  : name.within != nullptr ? name.within->search_path
                                                           : session_.settings->search_path) {
    if (std::optional<std::string> found = find_name(wanted, names)) sources.push_back(&setup_.source(*found));
  }
  if (name.source && sources.empty()) {
    if (const std::string& schema = name.source->text; schema == catalog_schema || schema == information_schema)
      throw no_such_table(name);
    if (name.source->text == gateway_schema && !name.schema && name.source->find_in(setup_.source_names()).empty()) {
      const auto& tables = system_schema(gateway_schema)->relations();
      throw no_such_table(name).with_hint(
          fmt::format("Its tables are {}.", join(tables, ", ", &CatalogRelation::name)));
    }
    throw no_such_table(name).with_hint(names.empty() ? "There are no sources."
                                                      : fmt::format("The sources are {}.", join(names, ", ")));
  }
  return sources;
}

std::optional<std::string> TableFinder::find_schema(const TableName& name, Source& source, Source::Look look) const {
  const Grants& grants = grants_for(name);
  if (!name.schema) return grants.has_schema(source.name(), "") ? std::optional("") : std::nullopt;
  std::vector<std::string> schemas = source.schema_names(look, cancellation_, &good_until_);
  std::erase_if(schemas, [&](const std::string& schema) { return !grants.has_schema(source.name(), schema); });
  return find_name(*name.schema, schemas);
}

// A source that cannot be asked is an error here, and is never passed over: the name might be one of its own.
std::optional<TableFinder::Place> TableFinder::find_place(const TableName& name, Source::Look look,
                                                          std::vector<std::string>& seen) const {
  std::vector<std::pair<Place, std::vector<std::string>>> searched;
  for (Source* source : sources_for(name)) {
    if (avoided_.contains(source)) throw SqlError(avoided_.at(source));
    const std::optional<std::string> schema = find_schema(name, *source, look);
    if (!schema) continue;
    std::vector<std::string> names = source->table_names(*schema, look, cancellation_, &good_until_);
    const Grants& grants = grants_for(name);
    if (!grants.is_everything())
      std::erase_if(names, [&](const std::string& table) { return !grants.has_table(source->name(), *schema, table); });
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
const View* TableFinder::find_view(const TableName& given) {
  const TableName name = within_database(given);
  auto may_be_in = [&](std::string_view schema) {
    return !name.schema && (!name.source || name.source->text == schema);
  };
  const std::vector<View>& temporary = *session_.temporary_views;
  const auto own = std::ranges::find(temporary, name.table.text, &View::name);
  if (may_be_in(temporary_schema) && own != temporary.end() &&
      (name.within == nullptr || contains(name.within->temporary_views, own->name))) {
    if (name.within == nullptr) temporary_views_named_.push_back(own->name);
    return &*own;
  }
  const std::vector<std::string> names = view_names(grants_for(name));
  const std::vector<size_t> found = name.table.find_in(names);
  if (found.empty() || !may_be_in(setup_.views_schema())) return nullptr;
  const View* configured = &*std::ranges::find(setup_.views(), names[found[0]], &View::name);
  if (configured == name.within) return nullptr;
  goes_past_grants_ |= !own_grants().has_table(setup_.views_schema(), "", configured->name);
  return configured;
}

std::vector<std::string> TableFinder::view_names(const Grants& grants) const {
  std::vector<std::string> names = map_to_vector(setup_.views(), &View::name);
  std::erase_if(names, [&](const std::string& view) { return !grants.has_table(setup_.views_schema(), "", view); });
  return names;
}

TableFinder::Place TableFinder::require_place(const TableName& name) const {
  std::vector<std::string> seen;
  for (Source::Look look : {Source::Look::cached, Source::Look::fresh}) {
    seen.clear();
    if (std::optional<Place> place = find_place(name, look, seen)) return *place;
  }
  append_all(seen, map_to_vector(*session_.temporary_views, &View::name));
  append_all(seen, view_names(grants_for(name)));
  throw no_such_table(name).with_hint(suggest(name.table.text, seen));
}

TablePtr TableFinder::find_table(const TableName& given) {
  const TableName name = within_database(given);
  if (TablePtr table = find_in_system(name))
    return found_.emplace_back(Place{.is_in_catalog = table->source != gateway_schema}, table).second;
  // The place is noted first, so that its catalog is blamed if the table has gone.
  auto& [place, table] = found_.emplace_back(require_place(name), nullptr);
  const bool is_past_grants =
      is_configured(name.within) && !own_grants().has_whole_table(place.source->name(), place.schema, place.table);
  goes_past_grants_ |= is_past_grants;
  place.is_in_catalog = place.schema.empty() && !is_past_grants;
  return table = grants_for(name).narrowed(place.schema,
                                           place.source->table(place.schema, place.table, cancellation_, &good_until_));
}

TablesBySource TableFinder::found() const {
  TablesBySource tables;
  for (const auto& [place, table] : found_) {
    if (place.source == nullptr) continue;
    if (std::vector<TablePtr>& own = tables[place.source->name()]; table != nullptr && !contains(own, table))
      own.push_back(table);
  }
  return tables;
}

std::vector<const SourceConvention*> TableFinder::conventions() const {
  std::vector<const SourceConvention*> conventions;
  for (const auto& [place, table] : found_) {
    const SourceConvention* convention = &source_convention(*table->convention);
    if (!contains(conventions, convention)) conventions.push_back(convention);
  }
  return conventions;
}

std::vector<ResultColumn> TableFinder::describe(const Query& query, const Columns& columns) const {
  std::vector<ResultColumn> described;
  for (ColumnId output : query.outputs) {
    ResultColumn& column = described.emplace_back(ResultColumn{query.names[described.size()], columns[output].type});
    if (columns[output].origin == nullptr) continue;
    for (const auto& [place, table] : found_) {
      const auto origin =
          std::ranges::find(table->columns, columns[output].origin, [](const TableColumn& each) { return &each; });
      if (origin == table->columns.end() || origin->is_hidden || !place.is_in_catalog) continue;
      column.table = place.source != nullptr ? session_.engine.directory().oid_of_table(table->source, table->name)
                                             : oid_of_system_table(*table);
      column.position = static_cast<int16_t>(origin - table->columns.begin() + 1);
    }
  }
  return described;
}

bool blames_catalog(const Setup& setup, const TablesBySource& tables, const SqlError& error,
                    const Cancellation& cancellation) {
  if (error.state != sqlstate::source_schema_changed) {
    // A name or a type that does not fit, or a literal that is not of a column's type.
    const bool is_of_binding = error.state.error_class() == "42" || (error.state.error_class() == "22" && error.offset);
    try {
      for (const auto& [name, own] : tables) {
        if (is_of_binding && !own.empty()) setup.source(name).check_versions(own, cancellation);
      }
      return false;
    } catch (const SqlError& finding) {
      if (finding.state != sqlstate::source_schema_changed) return false;
    }
  }
  for (const auto& [name, own] : tables) setup.source(name).expire_catalog();
  return true;
}

}  // namespace tufa
