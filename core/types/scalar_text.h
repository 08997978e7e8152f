#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tufa {

// PostgreSQL's text forms of the simple types.

bool parse_bool(std::string_view text);
/// For int16_t, int32_t, int64_t, float and double.
template <class Number>
Number parse_number(std::string_view text);
/// Takes the hex form and the escape form.
std::string parse_bytea(std::string_view text);
std::string parse_hex(std::string_view text);
/// Gives the canonical form, which sorts as the bytes do.
std::string parse_uuid(std::string_view text);

void append_integer(std::string& out, int64_t value);
/// The fewest digits that read back as the same value.
void append_float(std::string& out, float value);
void append_float(std::string& out, double value);

}  // namespace tufa
