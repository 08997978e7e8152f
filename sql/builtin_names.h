#pragma once

#include <string_view>

// Names that PostgreSQL defines. They tell a thing that Tufa lacks (SQLSTATE 0A000) from a misspelt one.

namespace tufa {

bool postgres_has_function_or_operator(std::string_view name);
bool postgres_has_type(std::string_view name);

}  // namespace tufa
