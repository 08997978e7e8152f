#pragma once

#include "conventions/remote/translator.h"

namespace tufa {

/// One statement that gives the `outputs` of a plan that is wholly in one source, in the plan's order. With no outputs
/// it selects 1. If there are `names`, the outputs get them.
std::string write_sql(Translator translator, const Columns& columns, Rel plan, const ColumnList& outputs,
                      std::span<const std::string> names = {});

}  // namespace tufa
