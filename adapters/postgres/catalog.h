#pragma once

#include "adapters/postgres/client.h"
#include "optimizer/algebra/table.h"

namespace tufa::postgres {

std::vector<std::string> list_schemas(const Client& client);
std::vector<std::string> list_tables(const Client& client, const std::string& schema);
void describe_table(const Client& client, Table& table);

}  // namespace tufa::postgres
