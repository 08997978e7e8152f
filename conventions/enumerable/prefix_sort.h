#pragma once

#include "conventions/enumerable/row_order.h"

namespace tufa {

/// The numbers of the buffer's first `count` rows in the order. Rows that tie stay as they came.
std::vector<uint32_t> first_rows(const Execution& execution, const RowBuffer& rows, const RowOrder& order,
                                 size_t count);

/// What that needs for each row of the buffer while it works.
inline constexpr size_t sorting_bytes_per_row = 2 * sizeof(SortEntry) + sizeof(uint32_t);

}  // namespace tufa
