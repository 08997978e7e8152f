// Checks the plans in plans/*.txt, against made-up tables and the real dialects, under both drivers. A case is
//
//   plan fires=RULE never=RULE off=RULE pushdown=off     (each optional, and the first three may repeat)
//   SQL
//   ----
//   the plan, up to a blank line
//
// With TUFA_REWRITE=1 in the environment, the plans in the files are replaced. `fires` and `never` are still checked.

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "adapters/mysql/dialect.h"
#include "adapters/postgres/dialect.h"
#include "adapters/sqlite/dialect.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/remote/sql_convention.h"
#include "core/lists.h"
#include "optimizer/explain.h"
#include "optimizer/optimizer.h"
#include "sql/binder.h"

namespace tufa {
namespace {

using enum TypeId;

class SampleCatalog final : public Catalog {
 public:
  SampleCatalog() {
    auto in_mysql = [](std::string type, int64_t length = 0) {
      return mysql::NativeColumn{std::move(type), "utf8mb4", "utf8mb4_general_ci", length};
    };
    const Index by_id{{0}, 1, true, true};
    add(my_, "orders", 1e6,
        {{"id", int4, false, 1e6, {}, in_mysql("int")},
         {"customer_id", int4, false, 1e4, {}, in_mysql("int")},
         {"store_id", int4, false, 50, {}, in_mysql("int")},
         {"placed", date, true, {}, {}, in_mysql("date")},
         {"status", Type::varchar(10), true, {}, {}, in_mysql("varchar", 10)},
         {"note", text, true, {}, {}, in_mysql("text", 65535)},
         {"total", Type::numeric(10, 2), true, {}, {}, in_mysql("decimal")}},
        {by_id});
    add(my_, "refunds", 1e3,
        {{"order_id", int4, false, 1e3, {}, in_mysql("int")}, {"reason", text, true, {}, {}, in_mysql("text", 65535)}});
    const postgres::NativeColumn in_postgres;
    add(pg_, "customers", 1e4,
        {{"id", int4, false, 1e4, {}, in_postgres},
         {"country", text, true, 30, {}, in_postgres},
         {"credit", numeric, true, {}, {}, in_postgres}},
        {by_id});
    add(pg_, "invoices", 1e6,
        {{"order_id", int4, false, 1e6, {}, in_postgres}, {"paid", date, true, {}, {}, in_postgres}}, {by_id});
    add(pg_, "payments", 1e6,
        {{"order_id", int4, false, 1e5, {}, in_postgres},
         {"amount", int4, false, 1e5, {}, in_postgres},
         {"paid", date, true, {}, {}, in_postgres}},
        {{{0}}});
    add(lite_, "stores", 50,
        {{"id", int8, false, 50, {}, sqlite::NativeColumn{.is_enforced = true}},
         {"city", text, true, {}, {}, sqlite::NativeColumn{}}},
        {by_id});
    add(my_, "visits", 1e6,
        {{"id", int4, false, 1e6, {}, in_mysql("int")},
         {.name = "place", .type = text, .native = in_mysql("point")},
         {.name = "place", .type = TypeId::geometry, .native = in_mysql("point"), .is_spatial_twin = true}});
    add(pg_, "zones", 1e3,
        {{"name", text, true, 1e3, {}, in_postgres},
         {"area", TypeId::geometry, true, {}, {}, postgres::NativeColumn{.postgis = "public"}}});
    tables_["clicks"] =
        std::make_shared<Table>(Table{.source = "events",
                                      .name = "clicks",
                                      .columns = {{"at", timestamptz}, {"customer_id", int4}, {"_offset", int8}},
                                      .convention = &files_,
                                      .streaming = {{"at", "_offset"}}});

    // In a source that only scans. Those named sorted_ come in the order of their first two columns.
    for (std::string prefix : {"", "sorted_"}) {
      std::vector<Index> order(prefix.empty() ? 0 : 1, {{0, 1}, 2, false, true});
      add(files_, prefix + "emps", 10'000, {{"deptno", int4, false, 10}, {"site", int4, false, 3}, {"name", text}},
          order);
      add(files_, prefix + "depts", 10, {{"deptno", int4, false, 10}, {"site", int4, false, 3}, {"name", text}}, order);
    }
  }

  TablePtr find_table(const TableName& name) override { return tables_.at(name.table.text); }

  Rules rules(bool pushdown) const {
    Rules rules = enumerable().rules();
    for (const SourceConvention* convention :
         std::initializer_list<const SourceConvention*>{&my_, &pg_, &lite_, &files_}) {
      append_all(rules, convention->scan_rules());
      if (pushdown) append_all(rules, convention->pushdown_rules());
    }
    return rules;
  }

 private:
  void add(const SourceConvention& home, const std::string& name, double rows, std::vector<TableColumn> columns,
           std::vector<Index> indexes = {}) {
    tables_[name] = std::make_shared<Table>(
        Table{home.source(), "", name, std::move(columns), {}, rows, &home, std::move(indexes)});
  }

  SqlConvention my_{"JDBC-MySQL", "my", mysql::dialect(mysql::Flavor::mariadb)};
  SqlConvention pg_{"Postgres", "pg", postgres::dialect(true)};
  SqlConvention lite_{"SQLite", "lite", sqlite::dialect()};
  SourceConvention files_{"Files", "hr"};
  std::map<std::string, TablePtr> tables_;
};

std::vector<std::string> values_of(std::string_view key, const std::string& directives) {
  std::vector<std::string> values;
  std::istringstream words(directives);
  for (std::string word; words >> word;) {
    if (word.starts_with(key)) values.push_back(word.substr(key.size()));
  }
  return values;
}

std::string plan_of(const std::string& directives, const std::string& sql, Driver driver) {
  SampleCatalog catalog;
  Builder b;
  std::set<std::string, std::less<>> fired;

  const bool pushdown = values_of("pushdown=", directives).empty();
  OptimizerOptions options{.rules = catalog.rules(pushdown),
                           .disabled_rules = values_of("off=", directives),
                           .search = {.driver = driver},
                           .on_fired = [&](std::string_view rule) { fired.emplace(rule); }};
  if (!pushdown)
    options.disabled_rules.insert(options.disabled_rules.end(), rules_for_pushdown.begin(), rules_for_pushdown.end());
  Plan plan =
      optimize(b, bind_statement(b, std::get<SelectStatement>(parse(sql).at(0)), catalog), enumerable(), options);

  const std::vector<std::string> known = options.rule_names();
  for (const std::string& rule : values_of("fires=", directives))
    EXPECT_TRUE(fired.contains(rule)) << rule << " in " << sql;
  for (const std::string& rule : values_of("never=", directives))
    EXPECT_TRUE(contains(known, rule) && !fired.contains(rule)) << rule << " in " << sql;
  return join(explain(plan, b.columns()), "\n") + "\n";
}

std::string read_until(std::istream& in, std::string_view last_line) {
  std::string text;
  for (std::string line; std::getline(in, line) && line != last_line;) text += line + "\n";
  return text;
}

class PlanFile : public testing::TestWithParam<const char*> {};

TEST_P(PlanFile, HasThePlansThatAreChosen) {
  const std::filesystem::path path =
      std::filesystem::path(__FILE__).parent_path() / "plans" / (GetParam() + std::string(".txt"));
  const bool rewrites = std::getenv("TUFA_REWRITE") != nullptr;
  std::ifstream in(path);
  std::string rewritten;
  for (std::string line; std::getline(in, line);) {
    rewritten += line + "\n";
    if (!line.starts_with("plan")) continue;
    std::string sql = read_until(in, "----");
    std::string expected = read_until(in, "");
    std::string plan = plan_of(line, sql, Driver::top_down);
    EXPECT_EQ(plan_of(line, sql, Driver::iterative), plan) << "The drivers disagree on " << sql;
    EXPECT_EQ(plan, rewrites ? plan : expected) << sql;
    rewritten += fmt::format("{}----\n{}\n", sql, plan);
  }
  ASSERT_NE(rewritten.find("----"), std::string::npos) << path << " has no cases";
  if (rewrites) std::ofstream(path) << trim_space(rewritten) << '\n';
}

INSTANTIATE_TEST_SUITE_P(Plans, PlanFile,
                         testing::Values("across_sources", "geometry", "join_order", "joins", "orders", "pushdown",
                                         "rewrites", "streams", "subqueries"));

}  // namespace
}  // namespace tufa
