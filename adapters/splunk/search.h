#pragma once

#include "adapters/splunk/settings.h"
#include "conventions/table_convention.h"

// Reads, in Splunk's search language.

namespace tufa::splunk {

/// Whether a search can test the column.
bool is_searchable(const TableColumn& column);
/// Whether any of the condition can be sent. Splunk then keeps all the rows that pass it, and maybe others.
bool can_narrow(const DeclaredTable& table, Expr condition, const Columns& columns);

/// What the rows of a search call a field.
std::string name_in_rows(const std::string& field);

/// With the parts of `conditions` that can be sent, and the read's count or limit.
std::string write_search(const TableRead& read, const Conjuncts& conditions, std::span<const ColumnId> wanted,
                         const Columns& columns);

}  // namespace tufa::splunk
