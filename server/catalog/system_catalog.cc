#include "server/catalog/system_catalog.h"

#include "server/catalog/builtins.h"
#include "server/catalog/functions.h"
#include "server/catalog/system_tables.h"
#include "server/engine/session.h"
#include "server/engine/table_finder.h"

namespace tufa {
namespace {

using Namespace = SystemCatalog::Namespace;

std::vector<Identifier> dotted_name(std::string_view text, size_t most_parts) {
  std::optional<std::vector<Identifier>> parts = split_names(text, '.');
  if (!parts || parts->size() > most_parts || std::ranges::count(*parts, "", &Identifier::text) > 0)
    throw SqlError(sqlstate::invalid_name, R"(invalid name syntax: "{}")", text);
  return *parts;
}

SqlError no_such_schema(const Identifier& name) {
  return {sqlstate::undefined_schema, R"(schema "{}" does not exist)", name.text};
}

}  // namespace

const Login& SystemCatalog::login() const { return session_.session.login(); }

std::span<Namespace> SystemCatalog::namespaces() {
  if (!namespaces_.empty()) return namespaces_;
  Directory& directory = session_.engine.directory();
  const Setup& setup = *session_.setup;
  auto add = [&](Namespace space) {
    if (std::ranges::count(namespaces_, space.name, &Namespace::name) == 0) namespaces_.push_back(std::move(space));
  };
  auto add_views = [&](std::string_view name, const std::vector<View>& views) {
    if (!views.empty()) add({std::string(name), directory.oid_of_schema(name), nullptr, &views});
  };
  add({std::string(catalog_schema), oids::catalog_schema});
  add({std::string(information_schema), oids::information_schema});
  const Grants& grants = rights().grants();
  for (const std::string& name : setup.source_names(grants))
    add({name, directory.oid_of_schema(name), &setup.source(name)});
  std::ranges::copy_if(setup.views(), std::back_inserter(granted_views_),
                       [&](const View& view) { return grants.has_table(setup.views_schema(), "", view.name); });
  add_views(setup.views_schema(), granted_views_);
  add_views(temporary_schema, *session_.temporary_views);
  return namespaces_;
}

const Namespace* SystemCatalog::find_namespace(Oid oid) {
  const auto found = std::ranges::find(namespaces(), oid, &Namespace::oid);
  return found == namespaces().end() ? nullptr : &*found;
}

Namespace* SystemCatalog::find_namespace(const Identifier& name) {
  const std::vector<size_t> found = name.find_in(map_to_vector(namespaces(), &Namespace::name));
  return found.empty() ? nullptr : &namespaces_[found[0]];
}

// In the order that TableFinder looks.
std::vector<Namespace*> SystemCatalog::path(bool with_implicit) {
  std::vector<Namespace*> spaces;
  auto add = [&](const Identifier& name) {
    if (Namespace* space = find_namespace(name); space != nullptr && !contains(spaces, space)) spaces.push_back(space);
  };
  if (with_implicit) {
    for (std::string_view name : {temporary_schema, std::string_view(session_.setup->views_schema()), catalog_schema})
      add({std::string(name), true});
  }
  std::ranges::for_each(session_.settings->search_path, add);
  return spaces;
}

const Schema& SystemCatalog::load(Namespace& space) {
  if (space.schema != nullptr) return *space.schema;
  if (space.source != nullptr) {
    list_source(space);
  } else if (space.views != nullptr) {
    list_views(space);
  } else {
    space.schema = system_schema(space.name);
  }
  return *space.schema;
}

void SystemCatalog::replace(Namespace& space, std::shared_ptr<const Schema> schema) {
  if (space.schema == schema) return;
  replaced_.push_back(std::exchange(space.schema, std::move(schema)));
  std::ranges::replace(schemas_, replaced_.back().get(), space.schema.get());
}

void SystemCatalog::list_source(Namespace& space) {
  space.source->lister().refresh();
  const auto [tables, problem] = space.source->lister().await(cancellation_);
  Directory& directory = session_.engine.directory();
  replace(space, tables != nullptr
                     ? session_.setup->schemas().schema_of(directory, space.name, tables, rights().grants())
                     : directory.make_schema(space.name, std::make_shared<Listing>()));
  space.problem = problem;
  if (!problem) return;
  SqlError warning(sqlstate::warning, R"(the tables of source "{}" are {})", space.name,
                   tables != nullptr ? "listed as they last were" : "not listed");
  session_.session.notify({"WARNING", std::move(warning).with_detail(printable(*problem))});
}

void SystemCatalog::list_views(Namespace& space) {
  Listing listing = map_to_vector(*space.views, [](const View& view) { return ListedTable{view.name, true}; });
  // A view may name another as a regclass, so their names are there before their columns.
  space.schema = session_.engine.directory().make_schema(space.name, std::make_shared<Listing>(listing));
  TableFinder tables(session_, cancellation_);
  for (const std::shared_ptr<Source>& source : session_.setup->sources()) source->lister().refresh();
  for (const std::shared_ptr<Source>& source : session_.setup->sources()) {
    if (const std::optional<std::string> problem = source->lister().await(cancellation_).problem)
      tables.avoid(*source, {sqlstate::cannot_connect, "{}",
                             rights().grants().has_source(source->name()) ? *problem : "a source is down"});
  }
  for (ListedTable& view : listing) {
    try {
      Builder b(environment(), functions_in_a_session());
      const Statement select =
          parse(fmt::format("TABLE {}.{}", enquote(space.name, '"'), enquote(view.name, '"'))).at(0);
      for (const ResultColumn& column :
           tables.describe(bind_statement(b, std::get<SelectStatement>(select), tables), b.columns()))
        view.columns.push_back({column.name, column.type.has_records() ? column.type.id : column.type});
    } catch (const SqlError& error) {
      cancellation_.check();
      SqlError warning(sqlstate::warning, R"(the columns of view "{}" are not listed)", view.name);
      session_.session.notify({"WARNING", std::move(warning).with_detail(printable(error.message))});
    }
  }
  replace(space, session_.engine.directory().make_schema(space.name, std::make_shared<Listing>(std::move(listing))));
}

const std::vector<const Schema*>& SystemCatalog::schemas() {
  if (!schemas_.empty()) return schemas_;
  for (Namespace& space : namespaces()) {
    if (space.source != nullptr && space.schema == nullptr) space.source->lister().refresh();  // So all work at once.
  }
  for (Namespace& space : namespaces_) load(space);
  return schemas_ = map_to_vector(namespaces_, [](const Namespace& space) { return space.schema.get(); });
}

const CatalogRelation* SystemCatalog::relation(Oid oid) {
  if (oid < Oid{oids::first_of_users}) {
    const CatalogRelation* found = system_schema(catalog_schema)->find(oid);
    return found != nullptr ? found : system_schema(information_schema)->find(oid);
  }
  for (const Namespace& space : namespaces()) {  // One that is loaded already spares the other sources.
    if (const CatalogRelation* found = space.schema != nullptr ? space.schema->find(oid) : nullptr) return found;
  }
  for (const Schema* schema : schemas()) {
    if (const CatalogRelation* found = schema->find(oid)) return found;
  }
  return nullptr;
}

const CatalogConstraint* SystemCatalog::constraint(Oid oid) {
  for (const Schema* schema : schemas()) {
    if (const CatalogConstraint* found = schema->find_constraint(oid)) return found;
  }
  return nullptr;
}

bool SystemCatalog::is_visible(const CatalogRelation& relation) {
  if (!whole_path_) whole_path_ = path(true);
  if (std::ranges::count(*whole_path_, relation.schema->oid(), &Namespace::oid) == 0) return false;
  for (Namespace* space : *whole_path_) {
    if (space->oid == relation.schema->oid()) break;
    const bool hides = space->views != nullptr ? std::ranges::count(*space->views, relation.name, &View::name) > 0
                                               : load(*space).find(relation.name) != nullptr;
    if (hides) return false;
  }
  return true;
}

std::string SystemCatalog::shortest_name(const CatalogRelation& relation) {
  return (is_visible(relation) ? "" : quote_name(relation.schema->name()) + ".") + quote_name(relation.name);
}

std::optional<std::string> SystemCatalog::view_definition(const CatalogRelation& relation) {
  const std::vector<View>* views = find_namespace(relation.schema->oid())->views;
  if (relation.kind() != 'v') return std::nullopt;
  if (views == nullptr || (views == &granted_views_ && !rights().grants().is_everything())) {
    auto name_of = [](const ListedColumn& column) { return quote_name(column.name); };
    return fmt::format(" SELECT {}\n   FROM {}.{} /* defined elsewhere */;",
                       join(relation.listed->columns, ", ", name_of), quote_name(relation.schema->name()),
                       quote_name(relation.name));
  }
  return fmt::format(" {};", text_of(std::ranges::find(*views, relation.name, &View::name)->select));
}

// Only if none has the exact name may one differ by case.
const CatalogRelation* SystemCatalog::find_relation(std::span<Namespace* const> spaces, const Identifier& name) {
  auto may_have_it = [&](const Namespace* space) {  // Listing views asks every source.
    return space->views == nullptr || !name.find_in(map_to_vector(*space->views, &View::name)).empty();
  };
  for (Namespace* space : spaces) {
    if (const CatalogRelation* found = may_have_it(space) ? load(*space).find(name.text) : nullptr) return found;
  }
  for (Namespace* space : spaces) {
    if (!may_have_it(space)) continue;
    const std::deque<CatalogRelation>& all = load(*space).relations();
    if (const auto found = name.find_in(map_to_vector(all, &CatalogRelation::name)); found.size() == 1)
      return &all[found[0]];
  }
  return nullptr;
}

Oid SystemCatalog::find_relation(std::string_view text) {
  std::vector<Identifier> name = dotted_name(text, 3);
  if (name.size() == 3 && name[0].text != login().database)
    throw not_supported("as a regclass, a table of a source's other schemas");
  std::vector<Namespace*> spaces = path(true);
  if (name.size() > 1) spaces = {find_namespace(name[name.size() - 2])};
  if (spaces[0] == nullptr) throw no_such_schema(name[name.size() - 2]);
  if (const CatalogRelation* found = find_relation(spaces, name.back())) return found->oid;

  for (Namespace* space : spaces) {
    if (space->source == nullptr) continue;
    if (space->problem) throw SqlError(sqlstate::cannot_connect, "{}", *space->problem);
    space->source->table_names("", Source::Look::fresh, cancellation_);  // A change in those makes its listing expire.
    list_source(*space);
  }
  if (const CatalogRelation* found = find_relation(spaces, name.back())) return found->oid;
  throw SqlError(sqlstate::undefined_table, R"(relation "{}" does not exist)", join(name, ".", &Identifier::text));
}

Oid SystemCatalog::find(TypeId kind, std::string_view name) {
  switch (kind) {
    case TypeId::regclass: return find_relation(name);
    case TypeId::regtype: return find_type(name);
    case TypeId::regoper:
    case TypeId::regoperator: throw not_supported("looking up an operator");
    case TypeId::regnamespace:
      if (const Namespace* space = find_namespace(dotted_name(name, 1)[0])) return space->oid;
      throw no_such_schema(dotted_name(name, 1)[0]);
    case TypeId::regrole:
      if (dotted_name(name, 1)[0].text == login().user) return oids::user;
      throw SqlError(sqlstate::undefined_object, R"(role "{}" does not exist)", name);
    default: break;
  }
  const size_t bracket = std::min(name.find('('), name.size());
  return find_routine(dotted_name(name.substr(0, bracket), 2).back().text, name.substr(bracket)).oid;
}

std::optional<std::string> SystemCatalog::name_of(TypeId kind, Oid oid) {
  switch (kind) {
    case TypeId::regclass:
      if (const CatalogRelation* found = relation(oid)) return shortest_name(*found);
      return std::nullopt;
    case TypeId::regoper:
    case TypeId::regoperator: return std::nullopt;
    case TypeId::regtype: return format_type(oid, std::nullopt);
    case TypeId::regnamespace:
      if (const Namespace* space = find_namespace(oid)) return quote_name(space->name);
      return std::nullopt;
    case TypeId::regrole: return oid == oids::user ? std::optional(quote_name(login().user)) : std::nullopt;
    default: break;
  }
  const Routine* routine = find_routine(oid);
  if (routine == nullptr) return std::nullopt;
  return kind == TypeId::regproc ? routine->name : fmt::format("{}({})", routine->name, routine->arguments(","));
}

}  // namespace tufa
