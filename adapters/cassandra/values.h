#pragma once

#include "adapters/cassandra/types.h"
#include "core/vector.h"

namespace tufa::cassandra {

/// Whether the bytes are the empty value that Cassandra lets a number, a date or the like have. It reads as NULL.
bool is_blank(const CqlType& type, std::string_view bytes);
/// `out` is of the type's `sql_type`.
void append_value(const CqlType& type, std::optional<std::string_view> bytes, Vector& out);

/// An address of 4 or 16 bytes.
std::string inet_text(std::string_view bytes);

}  // namespace tufa::cassandra
