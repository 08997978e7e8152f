// Tufa as a library: an adapter, a rule and a metadata provider of your own, and queries made with no SQL.

#include <iostream>

#include "adapters/registry.h"
#include "adapters/row_stream.h"
#include "conventions/remote/translation.h"
#include "server/engine/session.h"

using namespace tufa;

namespace {

// An adapter needs only a schema and a scan. This one has a table of the numbers below 100, with their last digits.

class NumberRows final : public RowStream {
 public:
  using RowStream::RowStream;

 private:
  bool advance() override { return ++n_ < 100; }
  void append(size_t column, Vector& out) override {
    out.append(request().columns[column].origin->name == "n" ? n_ : n_ % 10);
  }

  int32_t n_ = -1;
};

class NumberConnection final : public Connection {
  std::vector<std::string> table_names(const std::string& /*schema*/) override { return {"numbers"}; }
  void describe(Table& table) override { table.columns = {{"n", TypeId::int4}, {"digit", TypeId::int4}}; }
  StreamPtr read(const ReadRequest& request) override { return std::make_unique<NumberRows>(request); }
};

class NumberAdapter final : public Adapter {
 public:
  explicit NumberAdapter(const SourceConfig& config) : convention_("Numbers", config.name) {}
  const SourceConvention& convention() const override { return convention_; }
  std::unique_ptr<Connection> connect() const override { return std::make_unique<NumberConnection>(); }

 private:
  SourceConvention convention_;
};

// A provider answers what it knows, and leaves the rest to the next.
class KnownSize final : public MetadataProvider {
  std::optional<double> rows(Metadata& /*metadata*/, Rel rel) const override {
    return rel.is<Scan>() ? std::optional(100.0) : std::nullopt;
  }
};

// A rule's parameter types are its pattern. No number here is negative, so a test for that can go.
Rel drop_sign_test(Builder& b, const Filter& filter, const Scan& scan) {
  Conjuncts kept = filter.where;
  for (ColumnId column : scan.outputs) std::erase(kept, b.call(">=", {b.column(column), b.constant(Value::of(0))}));
  return b.filter(filter.input, kept);
}

// SELECT a.digit, sum(a.n) FROM numbers a JOIN numbers b ON a.n = b.digit WHERE a.n >= 0 GROUP BY 1 ORDER BY 1 DESC
Query sums_by_digit(Builder& b, Catalog& catalog) {
  TablePtr numbers = catalog.find_table({.table = {"numbers"}});
  Rel left = b.scan(numbers, "a");
  Rel right = b.scan(numbers, "b");
  left = b.filter(left, b.call(">=", {b.field(left, "n"), b.constant(Value::of(0))}));
  Rel joined = b.join(left, right, JoinKind::inner, b.call("=", {b.field(left, "n"), b.field(right, "digit")}));

  ColumnId digit = b.find_column(joined, "a.digit");
  AggregateCall sum = b.aggregate_call("sum", {b.field(joined, "a.n")});
  return {.rel = b.aggregate(joined, ColumnSet(std::array{digit}), {sum}),
          .outputs = {digit, sum.column},
          .names = {"digit", "sum"},
          .order = {{.column = digit, .descending = true}}};
}

void print(const Result& result) {
  while (std::optional<Batch> batch = result.next()) {
    for (size_t row = 0; row < batch->rows; ++row) {
      for (size_t i = 0; i < result.columns.size(); ++i) {
        std::cout << result.columns[i].name << '=' << Value(result.columns[i].type, batch->columns[i], row).to_string()
                  << ' ';
      }
      std::cout << '\n';
    }
  }
}

void run_queries() {
  AdapterKind numbers{.name = "numbers",
                      .make = [](const SourceConfig& config) { return std::make_unique<NumberAdapter>(config); }};
  OptimizerOptions extensions{.providers = {std::make_shared<KnownSize>()}};
  extensions.program.insert(extensions.program.begin(), Stage{{rule("drop_sign_test", drop_sign_test)}});
  Session session(std::make_shared<Engine>(Config{.sources = {{.name = "math", .adapter = "numbers"}}},
                                           std::array{numbers}, extensions));

  for (const std::string& line : session.explain(sums_by_digit, {.costs = true}).lines) std::cout << line << '\n';
  print(session.execute(sums_by_digit));
  print(session.execute(session.prepare("SELECT max(n) FROM math.numbers"), {}, {}));
}

// Algebra to SQL needs no engine and no source, only a table's description.
void write_sql() {
  const DialectTarget target("postgres", *adapter_named("postgres", builtin_adapters()).dialects.at("postgres"));
  Builder b;
  Rel table =
      b.scan(target.adopt({.name = "t", .columns = {{"date_cd", TypeId::date}, {"idx_id", TypeId::text}}}), "t");
  auto id_is = [&](Text id) { return b.call("=", {b.field(table, "idx_id"), b.constant(Value::of(id))}); };
  Rel none = b.filter(table, b.conjunction({id_is("10"), id_is("20")}));
  std::cout << target.translate(b, {none, {b.find_column(none, "date_cd")}, {"date_cd"}}) << '\n';
}

}  // namespace

int main() try {
  run_queries();
  write_sql();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
