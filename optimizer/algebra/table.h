#pragma once

#include <any>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/type.h"

namespace tufa {

class Convention;

struct TableColumn {
  std::string name;
  Type type;
  bool nullable = true;
  std::optional<double> distinct_values;
  std::optional<double> average_bytes;
  std::any native;  // What only the adapter understands, such as the source's own type and collation.
};

/// What is known of a table in a source. It is const once it is shared.
struct Table {
  std::string source;
  std::string schema;  // Within the source; empty where the source has no schemas.
  std::string name;
  std::vector<TableColumn> columns;
  std::vector<size_t> primary_key;  // Positions in `columns`.
  std::optional<double> rows;
  const Convention* convention = nullptr;  // Where it can be scanned.
};

using TablePtr = std::shared_ptr<const Table>;

}  // namespace tufa
