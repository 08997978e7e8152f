#pragma once

#include "adapters/json_object.h"
#include "adapters/opensearch/field.h"

namespace tufa::opensearch {

/// From the mappings of the indexes that a table reads, by their names. No mapping says which fields hold lists, so
/// `arrays` does. A field within an object is a hidden column, and the object is a jsonb one.
std::vector<TableColumn> columns_from(const JsonObject& indexes, const std::vector<std::string>& arrays);

}  // namespace tufa::opensearch
