#pragma once

#include <string>
#include <vector>

namespace tufa {

/// The options of COPY.
struct CopyFormat {
  enum class Kind : uint8_t { text, csv, binary };

  Kind kind = Kind::text;
  bool has_header = false;
  char delimiter = '\t';
  std::string null = "\\N";

  // For CSV.
  char quote = '"';
  char escape = '"';
  std::vector<std::string> quoted_columns;
  bool quotes_all = false;
};

}  // namespace tufa
