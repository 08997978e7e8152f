#pragma once

#include "conventions/remote/dialect.h"
#include "optimizer/algebra/rel.h"

namespace tufa {

/// One statement that gives the `outputs` of a plan that is wholly in one source. With no outputs it selects 1.
std::string write_sql(const Dialect& dialect, const Columns& columns, Rel plan, const ColumnList& outputs);

}  // namespace tufa
