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

std::string spelt(const TableName& name) {
  return (name.source ? name.source->text + "." : "") + (name.schema ? name.schema->text + "." : "") + name.table.text;
}

}  // namespace

std::vector<Source*> TableFinder::sources_for(const TableName& name) const {
  const std::vector<std::string> names = engine_.source_names();
  std::vector<Source*> sources;
  for (const Identifier& wanted : name.source ? std::vector{*name.source} : settings_.search_path) {
    if (std::optional<std::string> found = find_name(wanted, names)) sources.push_back(&engine_.source(*found));
  }
  if (name.source && sources.empty()) {
    throw SqlError(sqlstate::undefined_table, R"(relation "{}" does not exist)", spelt(name))
        .with_hint(names.empty() ? "There are no sources." : fmt::format("The sources are {}.", join(names, ", ")));
  }
  return sources;
}

std::optional<std::string> TableFinder::find_schema(Source& source, const TableName& name, Source::Look look) const {
  return name.schema ? find_name(*name.schema, source.schema_names(look, cancellation_)) : "";
}

// A source that cannot be asked is an error here, and is never passed over: the name might be one of its own.
TablePtr TableFinder::find_table(const TableName& name) {
  std::vector<std::string> seen;
  for (Source::Look look : {Source::Look::cached, Source::Look::fresh}) {
    for (Source* source : sources_for(name)) {
      std::optional<std::string> schema = find_schema(*source, name, look);
      if (!schema) continue;
      std::vector<std::string> names = source->table_names(*schema, look, cancellation_);
      if (std::optional<std::string> found = find_name(name.table, names)) {
        if (!contains(sources_, source)) sources_.push_back(source);
        TablePtr table = source->table(*schema, *found, cancellation_);
        const auto* convention = &dynamic_cast<const SourceConvention&>(*table->convention);
        if (!contains(conventions_, convention)) conventions_.push_back(convention);
        return table;
      }
      if (look == Source::Look::fresh) append_all(seen, names);
    }
  }
  throw SqlError(sqlstate::undefined_table, R"(relation "{}" does not exist)", spelt(name))
      .with_hint(suggest(name.table.text, seen));
}

void TableFinder::expire_catalogs() const {
  for (Source* source : sources_) source->expire_catalog();
}

}  // namespace tufa
