// Runs queries on tables that it holds in memory, for speed_of_engine.py, so that only Tufa's own operators are timed.
//
// The arguments are the URL of a Postgres, and the tables to copy from there. Each line of the input is a request, and
// the answer is a line with the seconds that it took, followed by the values of its rows, all between tabs.

#include <iostream>

#include "adapters/registry.h"
#include "server/allocation_ceiling.h"
#include "server/engine/session.h"

using namespace tufa;

namespace {

struct HeldTable {
  std::vector<ResultColumn> columns;
  std::vector<Batch> batches;
  double rows = 0;
};
using HeldTables = std::map<std::string, HeldTable>;

class HeldRows final : public Stream {
 public:
  HeldRows(const HeldTable& table, const ReadRequest& request) : rest_(table.batches) {
    for (const ColumnInfo& column : request.columns)
      positions_.push_back(column.origin - request.tables[0]->columns.data());
  }

  std::optional<Batch> next() override {
    if (rest_.empty()) return std::nullopt;
    const Batch& whole = std::exchange(rest_, rest_.subspan(1)).front();
    return Batch{whole.rows, map_to_vector(positions_, [&](size_t position) { return whole.columns[position]; })};
  }

 private:
  std::span<const Batch> rest_;
  std::vector<size_t> positions_;
};

class HeldConnection final : public Connection {
 public:
  explicit HeldConnection(const HeldTables& tables) : tables_(tables) {}

  std::vector<std::string> table_names(const std::string& /*schema*/) override {
    return map_to_vector(tables_, &HeldTables::value_type::first);
  }
  void describe(Table& table) override {
    for (const ResultColumn& column : tables_.at(table.name).columns)
      table.columns.push_back({column.name, column.type});
    table.rows = tables_.at(table.name).rows;
  }
  StreamPtr read(const ReadRequest& request) override {
    return std::make_unique<HeldRows>(tables_.at(request.tables[0]->name), request);
  }

 private:
  const HeldTables& tables_;
};

class HeldAdapter final : public Adapter {
 public:
  explicit HeldAdapter(const HeldTables& tables) : tables_(tables) {}
  const SourceConvention& convention() const override { return convention_; }
  std::unique_ptr<Connection> connect() const override { return std::make_unique<HeldConnection>(tables_); }

 private:
  const HeldTables& tables_;
  SourceConvention convention_{"Memory", "held"};
};

HeldTables copy_tables(const std::string& url, std::span<char*> names) {
  Session session(std::make_shared<Engine>(Config{.sources = {{.name = "pg", .adapter = "postgres", .url = url}}},
                                           builtin_adapters()));
  HeldTables tables;
  for (const std::string name : names) {
    const Result result = session.execute(session.prepare("TABLE pg." + name), {}, {});
    HeldTable& table = tables[name.substr(name.find('.') + 1)] = {result.columns};
    while (std::optional<Batch> batch = result.next())
      table.rows += static_cast<double>(table.batches.emplace_back(*batch).rows);
  }
  return tables;
}

void answer(Session& session, const std::string& sql) {
  const auto start = std::chrono::steady_clock::now();
  std::string values;
  for (const Result result = session.execute(session.prepare(sql), {}, {});
       std::optional<Batch> batch = result.next();) {
    for (size_t row = 0; row < batch->rows; ++row) {
      for (const Column& column : batch->columns)
        values += '\t' + Value(column.vector->type(), column, row).to_string();
    }
  }
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << values << '\n'
            << std::flush;
}

}  // namespace

int main(int count, char** words) try {
  const HeldTables tables = copy_tables(words[1], std::span(words, count).subspan(2));
  const std::array kinds{
      AdapterKind{.name = "held", .make = [&](const SourceConfig&) { return std::make_unique<HeldAdapter>(tables); }}};
  const auto engine = std::make_shared<Engine>(Config{.sources = {{.name = "held", .adapter = "held"}}}, kinds);
  const AllocationCeiling ceiling(*engine->memory());  // And with it the server's own `new`.
  Session session(engine);
  for (std::string sql; std::getline(std::cin, sql);) answer(session, sql);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
