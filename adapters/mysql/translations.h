#pragma once

#include "adapters/mysql/dialect.h"

namespace tufa::mysql {

std::vector<Translation> translations_for(Flavor flavor);

/// CHAR, VARCHAR or TEXT. An ENUM is indexed and sorted by position, and a UUID by its bytes.
bool is_character_string(const NativeColumn& column);
bool is_byte_ordered(const Operand& operand);
/// A server sorts only by the first max_sort_length bytes, and fails if a few keys outgrow its sort buffer.
bool is_short(const Operand& operand);
/// For a column of an exact number type.
bool can_hold(const TableColumn& column, const Numeric& number);
/// For a constant of such a type.
Numeric number_in(const Value& value);

inline constexpr TypeSet exact_numbers = integer_types | TypeId::numeric;
/// The types whose comparisons depend on no collation.
inline constexpr TypeSet plain = exact_numbers | float_types | datetime_types | TypeId::boolean | TypeId::bytea;

}  // namespace tufa::mysql
