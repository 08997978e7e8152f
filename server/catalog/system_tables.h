#pragma once

#include "conventions/source_convention.h"
#include "server/catalog/schema.h"

// The tables of pg_catalog and information_schema: all that PostgreSQL 15 has, with all their columns, since a client's
// query must bind even where no row will ever reach it.

namespace tufa {

inline constexpr std::string_view catalog_schema = "pg_catalog";
inline constexpr std::string_view information_schema = "information_schema";
/// Tufa's own tables. The catalogs do not list it, so that a tool which copies every schema does not take it for data.
inline constexpr std::string_view gateway_schema = "tufa";

/// It only scans.
const SourceConvention& system_convention();
/// Null if there is none.
TablePtr find_system_table(std::string_view schema, std::string_view name);
Oid oid_of_system_table(const Table& table);
/// For one of the three names.
const std::shared_ptr<const Schema>& system_schema(std::string_view name);

}  // namespace tufa
