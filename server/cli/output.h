#pragma once

#include <ostream>

#include "core/error.h"
#include "server/engine/result.h"

namespace tufa {

enum class OutputFormat : uint8_t { table, csv, json };
/// By their places in the enum.
inline const std::vector<std::string> output_format_names{"table", "csv", "json"};
/// Nothing if there is none of that name.
std::optional<OutputFormat> output_format_named(std::string_view name);

struct OutputStyle {
  OutputFormat format = OutputFormat::table;
  bool escapes_formulas = false;  // In CSV.
};

/// Prints rows as they come. These two throw if the output is closed or full.
void print_result(std::ostream& out, const Result& result, OutputStyle style);
void print_line(std::string_view text);
/// With a caret under the place in `sql`, if the error has one. `first_line` is where that text starts in its file.
void print_error(std::ostream& out, const SqlError& error, std::string_view sql = {}, size_t first_line = 1);
void print_warning(const std::string& message);
/// "1 table", "2 tables".
std::string counted(size_t count, std::string_view thing);

}  // namespace tufa
