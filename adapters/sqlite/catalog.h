#pragma once

#include "adapters/sqlite/database.h"
#include "optimizer/algebra/table.h"

namespace tufa::sqlite {

/// From a declared type in lower case.
Type type_from(std::string_view declared);
std::vector<std::string> list_tables(const Database& database);
void describe_table(const Database& database, Table& table);

}  // namespace tufa::sqlite
