#pragma once

#include "adapters/sqlite/database.h"
#include "optimizer/algebra/table.h"

namespace tufa::sqlite {

std::vector<std::string> list_tables(const Database& database);
void describe_table(const Database& database, Table& table);

}  // namespace tufa::sqlite
