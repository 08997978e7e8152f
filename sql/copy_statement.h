#pragma once

#include "sql/parse_tree.h"
#include "sql/statement.h"

namespace tufa {

CopyStatement read_copy(const std::shared_ptr<const ParseTree>& tree, const PgQuery__CopyStmt& copy);

}  // namespace tufa
