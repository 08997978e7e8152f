#pragma once

#include "server/catalog/row_sink.h"
#include "server/catalog/system_catalog.h"

namespace tufa {

/// Gives the rows of one system table. A table that has none is empty.
struct Filler {
  std::string_view table;
  void (*fill)(SystemCatalog&, RowSink&);
};
using Fillers = std::span<const Filler>;

// The families, a source file each.
Fillers builtin_fillers();
Fillers gateway_fillers();
Fillers relation_fillers();
Fillers session_fillers();
Fillers standard_fillers();

/// Calls `visit` for each relation of the given kinds, such as "rv".
template <class Visit>
void for_each_relation(SystemCatalog& catalog, std::string_view kinds, Visit visit) {
  for (const Schema* schema : std::vector(catalog.schemas())) {
    catalog.cancellation().check();
    for (const CatalogRelation& relation : schema->relations()) {
      if (contains(kinds, relation.kind())) visit(relation);
    }
  }
}

template <class Visit>
void for_each_constraint(SystemCatalog& catalog, Visit visit) {
  for (const Schema* schema : catalog.schemas()) std::ranges::for_each(schema->constraints(), visit);
}

inline std::optional<std::string_view> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

/// An index's, by the name that its source gives it.
Oid access_method(std::string_view method);

}  // namespace tufa
