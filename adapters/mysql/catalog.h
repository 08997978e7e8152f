#pragma once

#include "adapters/mysql/client.h"

// An empty schema is the database that the connection is in.

namespace tufa::mysql {

std::vector<std::string> list_schemas(const Client& client);
std::vector<std::string> list_tables(const Client& client, const std::string& schema);
std::string version_of(const Client& client, const Table& table);
void describe_table(const Client& client, Table& table);

}  // namespace tufa::mysql
