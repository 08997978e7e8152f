// Checks that docs/functions.md lists what the registry has. With TUFA_REWRITE=1 in the environment, it writes the
// page.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "core/functions/registry.h"
#include "core/lists.h"

namespace tufa {
namespace {

std::string parameters_of(const Function& function, const std::vector<TypeId>& types) {
  std::string text;
  for (size_t i = 0; i < types.size(); ++i) {
    const std::string type =
        fmt::format("{}{}{}", i > 0 ? ", " : "", info(element_of(types[i])).name, is_array(types[i]) ? "[]" : "");
    text += i + function.defaults.size() >= types.size() ? " [" + type + "]" : type;
  }
  return "(" + text + (function.is_variadic ? ", ...)" : ")");
}

std::string function_list() {
  const Functions& functions = Functions::builtin();
  std::map<std::string, std::string> sections;
  for (std::string name : functions.names()) {
    const bool is_ordered_set = name.ends_with(function_name::within_group);
    std::map<std::string, std::vector<std::string>> overloads;
    for (const auto& [accepted, function] : functions.overloads(name)) {
      if (function == nullptr || accepted != function->parameters) continue;
      const char* section = is_operator_name(name) ? "Operators"
                            : is_ordered_set
                                ? "Ordered-set aggregates, whose last parameter stands for the sorted values"
                            : function->is_aggregate() ? "Aggregates"
                            : function->is_window()    ? "Window functions"
                            : function->returns_set()  ? "Set-returning functions"
                                                       : "Functions";
      overloads[section].push_back(parameters_of(*function, accepted));
    }
    if (is_ordered_set) name.resize(name.size() - function_name::within_group.size());
    if (name != to_lower(name)) continue;  // It is syntax.
    for (const auto& [section, own] : overloads)
      sections[section] += fmt::format("- `{}` `{}`\n", name, join(own, " "));
  }
  return "# Functions\n\nEach means what it does in PostgreSQL 15, but for [PostGIS's](geometry.md) and the "
         "[windows of time](streams.md#windows).\nParameters in brackets may be left out. This page is written from "
         "the registry by `TUFA_REWRITE=1 build/tests/core_test`.\n" +
         join(sections, "",
              [](const auto& section) { return fmt::format("\n## {}\n\n{}", section.first, section.second); });
}

TEST(Functions, AreAllInTheDocs) {
  const std::filesystem::path page = std::filesystem::path(__FILE__).parent_path() / "../../docs/functions.md";
  if (std::getenv("TUFA_REWRITE") != nullptr) std::ofstream(page) << function_list();
  std::ifstream in(page);
  EXPECT_EQ(std::string(std::istreambuf_iterator<char>(in), {}), function_list());
}

}  // namespace
}  // namespace tufa
