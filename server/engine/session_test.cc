#include "server/engine/session.h"

#include <gmock/gmock.h>

#include "adapters/row_stream.h"
#include "core/workers.h"

namespace tufa {
namespace {

constexpr int64_t table_rows = 3 * max_batch_rows;

/// Makes the nth call to the source fail.
struct Fault {
  void count_call() {
    if (--calls_left == 0) throw SqlError(sqlstate::source_error, "as planned");
  }
  std::atomic<int> calls_left = -1;
};

class Counting final : public RowStream {
 public:
  Counting(const ReadRequest& request, Fault& fault) : RowStream(request), fault_(fault) {}

 private:
  bool advance() override {
    if (row_ % max_batch_rows == 0) fault_.count_call();
    return ++row_ <= table_rows;
  }
  void append(size_t /*column*/, Vector& out) override { out.append(row_); }

  Fault& fault_;
  int64_t row_ = 0;
};

/// The least that a source can be: a schema and a scan. Its one table counts from 1.
class NumbersConnection final : public Connection {
 public:
  explicit NumbersConnection(Fault& fault) : fault_(fault) { fault.count_call(); }

  std::vector<std::string> table_names(const std::string& /*schema*/) override {
    fault_.count_call();
    return {"numbers"};
  }
  void describe(Table& table) override {
    fault_.count_call();
    table.columns = {{"n", TypeId::int8}};
  }
  StreamPtr read(const ReadRequest& request) override {
    fault_.count_call();
    return std::make_unique<Counting>(request, fault_);
  }

 private:
  Fault& fault_;
};

class NumbersAdapter final : public Adapter {
 public:
  NumbersAdapter(const SourceConfig& config, Fault& fault) : convention_("Numbers", config.name), fault_(fault) {}
  const SourceConvention& convention() const override { return convention_; }
  std::unique_ptr<Connection> connect() const override { return std::make_unique<NumbersConnection>(fault_); }

 private:
  SourceConvention convention_;
  Fault& fault_;
};

class SessionTest : public testing::Test {
 protected:
  std::shared_ptr<Engine> make_engine() {
    AdapterKind kind{.name = "numbers", .make = [this](const SourceConfig& config) {
                       return std::make_unique<NumbersAdapter>(config, fault);
                     }};
    Config config{.sources = {{.name = "a", .adapter = kind.name}, {.name = "b", .adapter = kind.name}}};
    return std::make_shared<Engine>(config, std::array{kind});
  }

  static std::vector<std::string> first_column(const std::shared_ptr<Engine>& engine, std::string_view sql) {
    Session session(engine);
    Result result = session.execute(session.prepare(sql), {}, {});
    std::vector<std::string> texts;
    while (std::optional<Batch> batch = result.next()) {
      for (size_t row = 0; row < batch->rows; ++row) {
        texts.push_back(Value(result.columns[0].type, batch->columns[0], row).to_string());
      }
    }
    return texts;
  }

  Fault fault;
};

TEST_F(SessionTest, ASourceThatOnlyScansTakesAnyQuery) {
  constexpr std::string_view sql = "SELECT n FROM numbers WHERE n < 3 ORDER BY n DESC";
  EXPECT_THAT(first_column(make_engine(), sql), testing::ElementsAre("2", "1"));
  EXPECT_THAT(first_column(make_engine(), fmt::format("EXPLAIN {}", sql)),
              testing::Contains(testing::EndsWith("Scan a.numbers  [Numbers(a)]")));
}

TEST_F(SessionTest, AnyCallThatFailsIsAnErrorAndLeaksNothing) {
  constexpr std::string_view sql =
      "SELECT count(*) FROM a.numbers x JOIN b.numbers y USING (n) JOIN a.numbers z USING (n)";
  int call = 1;
  for (;; ++call) {
    SCOPED_TRACE(call);
    std::shared_ptr<Engine> engine = make_engine();
    fault.calls_left = call;
    std::vector<std::string> answer;
    try {
      answer = first_column(engine, sql);
    } catch (const SqlError& error) {
      EXPECT_THAT(error.message, testing::MatchesRegex(R"(source ".": as planned)"));
    }
    ASSERT_TRUE(wait_for_idle_workers(std::chrono::minutes(1)));
    EXPECT_EQ(engine->memory()->used(), 0);
    for (const auto& source : engine->setup()->sources()) EXPECT_EQ(source->pool()->usage().in_use, 0);
    if (fault.calls_left <= 0) {
      EXPECT_THAT(answer, testing::IsEmpty());
      continue;
    }
    EXPECT_THAT(answer, testing::ElementsAre(std::to_string(table_rows)));
    break;
  }
  EXPECT_GT(call, 15);
}

}  // namespace
}  // namespace tufa
