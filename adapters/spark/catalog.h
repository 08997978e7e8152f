#pragma once

#include "adapters/spark/client.h"

namespace tufa::spark {

std::vector<std::string> list_schemas(Client& client);
std::vector<std::string> list_tables(Client& client, const std::string& schema);
/// These take a table whose schema is set.
void describe_columns(Client& client, Table& table);
void measure_table(Client& client, Table& table);
/// Empty if the table has gone.
std::string version_of(Client& client, const Table& table);

}  // namespace tufa::spark
