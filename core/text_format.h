#pragma once

#include <string>
#include <string_view>

#include "core/types/datetime_text.h"
#include "core/vector.h"

// Values as PostgreSQL reads and prints them.

namespace tufa {

/// Appends the text of an element that is not NULL.
using TextWriter = void (*)(std::string& out, const Vector& vector, size_t index, const TextStyle& style);
TextWriter text_writer(TypeId type);

/// Appends the value that `text` spells to `out`. Only intervals heed their modifier while they are read.
void parse_into(Vector& out, std::string_view text, const Environment& environment, int32_t modifier = -1);

}  // namespace tufa
