#pragma once

#include "server/catalog/system_catalog.h"

// Indexes and constraints as SQL. Clients take these texts apart, so they are laid out exactly as PostgreSQL's are.

namespace tufa {

/// If `is_pretty`, the table has its schema only where it needs it.
std::string index_definition(SystemCatalog& catalog, const CatalogRelation& index, bool is_pretty);
std::string key_definition(const CatalogRelation& index, size_t position);
std::string constraint_definition(SystemCatalog& catalog, const CatalogConstraint& constraint);

}  // namespace tufa
