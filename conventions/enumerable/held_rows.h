#pragma once

#include "core/spill.h"
#include "optimizer/algebra/table.h"

namespace tufa {

/// Makes it a table that Tufa scans by itself. The rows have its columns first. The table does not keep them alive, so
/// that a plan which has only considered it holds no memory.
void hold_rows_in(Table& table, const std::shared_ptr<const BatchStore>& rows);

}  // namespace tufa
