#include "adapters/adapter.h"

#include "adapters/spark/catalog.h"
#include "adapters/spark/dialect.h"
#include "adapters/spark/rows.h"

namespace tufa {
namespace spark {
namespace {

class SparkConnection final : public Connection {
 public:
  SparkConnection(const Settings& settings, std::string token)
      : client_(settings, std::move(token)), settings_(settings) {}

  std::string server_version() override {
    const std::string version = client_.query("SELECT version()", std::array{TypeId::text}).at(0).at(0);
    return "Spark " + version.substr(0, version.find(' '));
  }
  std::vector<std::string> schema_names() override { return list_schemas(client_); }
  std::vector<std::string> table_names(const std::string& schema) override {
    return list_tables(client_, schema.empty() ? settings_.schema : schema);
  }

  void describe(Table& table) override {
    if (table.schema.empty()) table.schema = settings_.schema;
    describe_columns(client_, table);
    measure_table(client_, table);
  }

  // Each query that reads a table asks this first.
  std::vector<std::string> versions(std::span<const TablePtr> tables) override {
    client_.renew_session();
    return map_to_vector(tables, [&](const TablePtr& table) {
      return version_of(client_,
                        {.schema = table->schema.empty() ? settings_.schema : table->schema, .name = table->name});
    });
  }

  Listing list() override {
    return map_to_vector(table_names(""), [&](const std::string& name) {
      Table table{.schema = settings_.schema, .name = name};
      try {
        describe_columns(client_, table);
      } catch (const SqlError& error) {
        if (error.state.error_class() != sqlstate::source_error.error_class()) throw;  // It is broken, or gone.
      }
      return listed(table);
    });
  }

  StreamPtr read(const ReadRequest& request) override { return read_rows(client_, settings_, request); }
  Wire wire() const override { return client_.wire(); }
  std::function<void()> interrupter() override { return client_.interrupter(); }

 private:
  Client client_;
  const Settings& settings_;
};

class SparkAdapter final : public Adapter {
 public:
  explicit SparkAdapter(const SourceConfig& config)
      : config_(config), settings_(config), convention_("Spark", config.name, dialect(), settings_.shape) {}

  const SourceConvention& convention() const override { return convention_; }
  std::string own_schema() const override { return settings_.schema; }
  std::unique_ptr<Connection> connect() const override {
    return std::make_unique<SparkConnection>(settings_, config_.password().value_or(settings_.url.password));
  }

 private:
  SourceConfig config_;
  Settings settings_;
  ClusterConvention convention_;
};

}  // namespace
}  // namespace spark

AdapterKind spark_adapter() {
  return {.name = "spark",
          .description = "Apache Spark, as a source and an engine, through Spark Connect",
          .url_schemes = {"spark", "sc"},
          .options = spark::Settings::keys(),
          .make = [](const SourceConfig& config) { return std::make_unique<spark::SparkAdapter>(config); },
          .dialects = {{"spark", &spark::dialect()}},
          .advice = "Check that its url names a Spark Connect server, usually on port 15002, and not a Spark master."};
}

}  // namespace tufa
