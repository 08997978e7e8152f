#pragma once

#include <ostream>

#include "core/error.h"
#include "server/engine/result.h"

namespace tufa {

enum class OutputFormat : uint8_t { table, csv, json };

/// Prints rows as they come. Throws if the output is closed or full.
void print_result(std::ostream& out, const Result& result, OutputFormat format);
/// With a caret under the place in `sql`, if the error has one.
void print_error(std::ostream& out, const SqlError& error, std::string_view sql = {});

}  // namespace tufa
