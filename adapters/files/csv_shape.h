#pragma once

#include "adapters/files/settings.h"
#include "adapters/files/text_window.h"

namespace tufa::files {

/// Where the table is in a CSV file.
struct CsvShape {
  /// Looks at the first rows, and leaves them in the window. Throws if they could be read in two ways.
  static CsvShape of(TextWindow& window, const Settings& settings);

  char delimiter = ',';
  size_t data_line = 1;
  /// One for each field. Empty where the header has none.
  std::vector<std::string> names;
  size_t required_fields = 0;
};

}  // namespace tufa::files
