#pragma once

#include <functional>

#include "core/datum.h"
#include "core/types/datetime_text.h"

// The text forms of arrays, as in {1,"a b",NULL}, of records, as in (1,"a b",), and of vectors, as in 3 5.

namespace tufa {

ArrayValue parse_array(std::string_view text, Type element, const Environment& environment);
ArrayValue parse_vector(std::string_view text, TypeId element);
void append_text(std::string& out, const ArrayValue& array, const TextStyle& style);
void append_text(std::string& out, const Record& record, const TextStyle& style);

/// "[1:3][0:1]".
std::string bounds_of(const ArrayValue& array);
/// The items, as `print` gives them, in a pair of `brackets` for each dimension.
std::string nest_items(const ArrayValue& array, std::string_view brackets,
                       const std::function<std::string(const Datum&)>& print, std::string_view outer_separator = ",");

}  // namespace tufa
