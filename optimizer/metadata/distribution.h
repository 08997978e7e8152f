#pragma once

#include "optimizer/algebra/table.h"

// What a column's statistics say of a constant. These give a share of the table's rows, or nothing if they cannot tell.

namespace tufa {

std::optional<double> share_equal_to(const TableColumn& column, const Value& value);
std::optional<double> share_below(const TableColumn& column, const Value& value);
std::optional<double> share_like(const TableColumn& column, std::string_view pattern);

}  // namespace tufa
