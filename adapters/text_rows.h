#pragma once

#include <string>
#include <vector>

#include "core/lists.h"

// The answers to an adapter's questions about a catalog: all rows as text, with NULL as the empty string.

namespace tufa {

using TextRow = std::vector<std::string>;
using TextRows = std::vector<TextRow>;

inline std::vector<std::string> first_column(const TextRows& rows) {
  return map_to_vector(rows, [](const TextRow& row) { return row[0]; });
}

}  // namespace tufa
