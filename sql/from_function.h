#pragma once

#include "sql/binding.h"

namespace tufa {

/// One or more functions in FROM.
struct FunctionItem {
  Relation relation;
  std::string name;  // If it has no alias.
  bool is_scalar;
};

FunctionItem bind_functions(const Binding& binding, const PgQuery__RangeFunction& item);

}  // namespace tufa
