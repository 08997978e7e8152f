#pragma once

#include "adapters/cassandra/client.h"

namespace tufa::cassandra {

std::vector<std::string> list_keyspaces(Client& client);
/// With the materialized views.
std::vector<std::string> list_tables(Client& client, const std::string& keyspace);
std::string version_of(Client& client, const std::string& keyspace, const std::string& table);
void describe_table(Client& client, const std::string& keyspace, Table& table);
Listing list_keyspace(Client& client, const std::string& keyspace);

}  // namespace tufa::cassandra
