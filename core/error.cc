#include "core/error.h"

#include <new>

namespace tufa {

SqlError SqlError::at(int byte_offset) && {
  if (!offset && byte_offset >= 0) offset = byte_offset;
  return std::move(*this);
}

SqlError SqlError::with_hint(std::string text) && {
  hint = std::move(text);
  return std::move(*this);
}

SqlError SqlError::with_detail(std::string text) && {
  detail = std::move(text);
  return std::move(*this);
}

SqlError not_supported(std::string_view construct) {
  return {sqlstate::feature_not_supported, "{} is not supported", construct};
}

SqlError invalid_input(std::string_view type_name, std::string_view text) {
  return {sqlstate::invalid_text_representation, R"(invalid input syntax for type {}: "{}")", type_name, text};
}

void throw_out_of_range(std::string_view type_name) {
  throw SqlError(sqlstate::numeric_out_of_range, "{} out of range", type_name);
}

void throw_division_by_zero() { throw SqlError(sqlstate::division_by_zero, "division by zero"); }

void check_value_size(double bytes) {
  if (bytes >= 1 << 30) throw SqlError(sqlstate::program_limit_exceeded, "requested length too large");
}

SqlError current_error() {
  try {
    throw;
  } catch (const SqlError& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return SqlError(sqlstate::out_of_memory, "out of memory")
        .with_hint("Work on smaller values, or raise memory_limit.");
  } catch (const std::exception& error) {
    return {sqlstate::internal_error, "internal error: {}", error.what()};
  }
}

}  // namespace tufa
