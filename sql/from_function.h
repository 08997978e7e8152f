#pragma once

#include "sql/binding.h"

namespace tufa {

/// The rows of one or more functions in FROM, and the name that they have if they have no alias.
std::pair<Relation, std::string> bind_functions(const Binding& binding, const PgQuery__RangeFunction& item);

}  // namespace tufa
