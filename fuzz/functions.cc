// Two bytes that pick a function, and then its arguments, a line each. This reaches the small languages in them:
// regular expressions, LIKE patterns, and the templates of to_char and format.

#include <absl/strings/str_split.h>

#include "core/functions/registry.h"
#include "core/lists.h"
#include "core/types/text.h"
#include "core/value.h"
#include "fuzz/target.h"

namespace tufa {
namespace {

// clang-format off
constexpr std::array edge_values{
    "0", "1", "-1", "2", "7", "100", "32767", "-32768", "2147483647", "-2147483648", "9223372036854775807",
    "-9223372036854775808", "0.5", "-0.0", "1e-300", "1e308", "NaN", "infinity", "-infinity", "2024-02-29 01:02:03.5",
    "4714-11-24 BC", "294276-12-31 23:59:59", "5874897-12-31", "24:00", "1 mon -1 day", "178956970 years",
    "-2147483648 days", "-2562047788 hours", "{}", "{0,-1,NULL}", R"({"a":[1,null]})", "[[]]",
    "00000000-0000-0000-0000-000000000000", "POINT EMPTY", "LINESTRING(0 0,1 1,0 1,1 0)", "MULTIPOINT(EMPTY,(1 2))",
    "POLYGON((0 0,2 2,2 0,0 2,0 0))", "GEOMETRYCOLLECTION(POINT(1 1),POLYGON((0 0,4 0,4 4,0 0)))"};
// clang-format on

/// Those that take only types which have literals. Names in capitals are the binder's, which it calls with care.
std::vector<const Function*> callable_functions() {
  std::vector<const Function*> found;
  for (const std::string& name : Functions::builtin().names()) {
    for (const auto& [accepted, function] : Functions::builtin().overloads(name)) {
      if (function == nullptr || function->is_aggregate() || function->is_window() || contains(found, function))
        continue;
      if (std::isupper(name[0]) == 0 && std::ranges::none_of(function->parameters, is_polymorphic))
        found.push_back(function);
    }
  }
  return found;
}

/// Where the text is no literal of the type, it picks an edge value that is.
Value argument(TypeId type, std::string_view text) {
  const size_t first = std::hash<std::string_view>()(text) % edge_values.size();
  for (size_t tries = 0;; text = edge_values[(first + tries++) % edge_values.size()]) {
    try {
      check_text(text);
      return Value::parse(type, text);
    } catch (const SqlError&) {
      if (tries == edge_values.size()) throw;
    }
  }
}

void call(const Function& function, const Invocation& invocation) {
  if (!function.returns_set()) {
    const Value result(function.result, function.kernel(invocation), 0);
    if (!result.is_null()) expect(is_valid_text(result.to_string()), "valid text from " + function.signature());
    return;
  }
  Vector out(function.result);
  for (const Generator next = function.make_generator(invocation, 0); out.size() < 100 && next(out);) {
  }
}

}  // namespace

void try_input(std::string_view input) {
  static const std::vector<const Function*> functions = callable_functions();
  const size_t low = take_choice(input);
  const Function& function = *functions[(low + take_choice(input) * 256) % functions.size()];
  std::vector<std::string> lines = absl::StrSplit(std::string(input), '\n');
  lines.resize(function.parameters.size());
  std::vector<Column> arguments;
  arguments.reserve(lines.size());
  for (size_t i = 0; i < lines.size(); ++i) arguments.push_back(argument(function.parameters[i], lines[i]).repeated(1));
  try {
    call(function, {arguments, 1, function.result, {}});
  } catch (const SqlError& error) {
    expect(function.raises != Raises::never, fmt::format("no error from {}: {}", function.signature(), error.message));
    throw;
  }
}

}  // namespace tufa
