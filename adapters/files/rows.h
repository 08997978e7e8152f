#pragma once

#include "adapters/files/layout.h"
#include "conventions/source_convention.h"

namespace tufa::files {

/// A column that * leaves out, with the name of each row's file. A file's own column of this name takes its place.
inline constexpr std::string_view file_column = "_file";

/// Throws SQLSTATE HV021 if the table no longer has the columns that are asked for.
StreamPtr read_rows(std::shared_ptr<const TableLayout> table, Settings settings, const ReadRequest& request,
                    Progress& progress);

}  // namespace tufa::files
