#pragma once

#include "adapters/postgres/client.h"
#include "optimizer/algebra/table.h"

namespace tufa::postgres {

/// Nothing for a type that is read as text. PostGIS's has no fixed OID, so "geometry" stands for that.
std::optional<Type> type_from(const std::string& oid, const std::string& modifier);
std::vector<std::string> list_schemas(const Client& client);
std::vector<std::string> list_tables(const Client& client, const std::string& schema);
std::vector<std::string> list_forbidden_tables(const Client& client, const std::string& schema);
std::vector<std::string> versions_of(const Client& client, std::span<const TablePtr> tables,
                                     const std::string& own_schema);
std::string query_of_materialized_view(const Client& client, const Table& table);
void describe_table(const Client& client, Table& table);

}  // namespace tufa::postgres
