#pragma once

#include <string>
#include <string_view>

#include "core/environment.h"
#include "core/vector.h"

// Values in the binary format of PostgreSQL's protocol and COPY.

namespace tufa {

/// Appends an element that is not NULL. It is laid out like a TextWriter, so that either can stand in one place.
using BinaryWriter = void (*)(std::string& out, const Vector& vector, size_t index, const TextStyle& style);
BinaryWriter binary_writer(TypeId type);

/// Appends the value to `out`, or throws if the bytes are malformed. It does not check that text is UTF-8.
using BinaryReader = void (*)(std::string_view bytes, Vector& out, const Environment& environment);
BinaryReader binary_reader(TypeId type);

}  // namespace tufa
