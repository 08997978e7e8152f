// Checks that docs/pushdown.md has the dialects' tables. With TUFA_REWRITE=1 in the environment, it writes them.

#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "adapters/mysql/dialect.h"
#include "adapters/postgres/dialect.h"
#include "adapters/spark/dialect.h"
#include "adapters/sqlite/dialect.h"
#include "core/lists.h"

namespace tufa {
namespace {

constexpr std::string_view marker = "\n## The tables\n";

std::string cell(std::string_view code) { return "`" + absl::StrReplaceAll(std::string(code), {{"|", "\\|"}}) + "`"; }

std::string table_of(const Dialect& dialect) {
  constexpr std::array<std::string_view, 7> fidelities{"exact",  "safe",      "superset", "ascii",
                                                       "native", "unchecked", "refused"};
  std::string text = fmt::format(
      "\n### {}\n\n| | Functions | Types | SQL | Fidelity | Only if |\n|---|---|---|---|---|---|\n", dialect.name());
  for (size_t number = 0; const Translation& row : dialect.translations()) {
    std::vector<std::string_view> types;
    for (const TypeInfo& type : element_types()) {
      if (row.types.contains(type.id)) types.push_back(type.name);
    }
    text += fmt::format("| {} | {} | {} | {} | {} | {} |\n", ++number, cell(row.functions), join(types, " "),
                        row.fidelity == Fidelity::refused ? row.sql : cell(row.sql),
                        fidelities.at(static_cast<size_t>(row.fidelity)), row.only_if.text);
  }
  return text;
}

TEST(Translations, AreAllInTheDocs) {
  const std::filesystem::path path = std::filesystem::path(__FILE__).parent_path() / "../docs/pushdown.md";
  std::ifstream in(path);
  const std::string page(std::istreambuf_iterator<char>(in), {});
  const size_t first_table = page.find("\n### ", page.find(marker));
  ASSERT_NE(first_table, std::string::npos);
  const std::string tables = table_of(mysql::dialect(mysql::Flavor::mariadb)) + table_of(postgres::dialect(true)) +
                             table_of(spark::dialect()) + table_of(sqlite::dialect());
  if (std::getenv("TUFA_REWRITE") != nullptr) {
    std::ofstream(path) << page.substr(0, first_table) << tables;
  } else {
    EXPECT_EQ(page.substr(first_table), tables);
  }
}

}  // namespace
}  // namespace tufa
