#pragma once

#include "adapters/json_object.h"
#include "adapters/opensearch/field.h"

namespace tufa::opensearch {

/// From doc values, a key or an aggregate, all of which have a date as its milliseconds since 1970.
void append_scalar(JsonValue value, Vector& out);
/// What the server has listed for a field.
void append_listed(const Field& field, std::span<const JsonValue> values, Vector& out);
void append_from_document(const Field& field, const JsonObject& document, Vector& out);

}  // namespace tufa::opensearch
