#pragma once

#include "adapters/files/csv_shape.h"
#include "adapters/files/records.h"

namespace tufa::files {

/// `fields` are positions in a row. All the others must outlive it.
std::unique_ptr<Records> read_csv(TextWindow& window, const CsvShape& shape, std::vector<size_t> fields,
                                  const Settings& settings);

}  // namespace tufa::files
