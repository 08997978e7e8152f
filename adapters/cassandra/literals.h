#pragma once

#include "adapters/cassandra/primary_key.h"

namespace tufa::cassandra {

/// For a column with exact equality. Nothing if it can hold no value that is equal. Equal values give the same text.
std::optional<std::string> literal_equal_to(const Value& value, const KeyColumn& column);
/// For a column with exact order. Nothing if the bound cannot be said.
std::optional<std::string> literal_bound(const Value& value, const KeyColumn& column, bool rounds_up);

}  // namespace tufa::cassandra
