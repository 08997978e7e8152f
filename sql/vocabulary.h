#pragma once

#include <string>
#include <vector>

#include "sql/binder.h"

// What PostgreSQL's grammar says of single words and names, for the catalog's functions.

namespace tufa {

struct Keyword {
  std::string word;
  char category;  // As pg_get_keywords has it: U, C, T or R.
};
/// Sorted.
const std::vector<Keyword>& keywords();

/// From a type as a cast would spell it, such as "double precision[]".
Type parse_type(std::string_view text);

}  // namespace tufa
