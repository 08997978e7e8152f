#include "adapters/adapter.h"

#include "adapters/postgres/catalog.h"
#include "adapters/postgres/dialect.h"
#include "adapters/postgres/rows.h"
#include "conventions/remote/sql_convention.h"

namespace tufa {
namespace postgres {
namespace {

class PostgresConnection final : public Connection {
 public:
  PostgresConnection(Client client, std::string own_schema, const SourceConvention& convention)
      : client_(std::move(client)), own_schema_(std::move(own_schema)), convention_(convention) {}

  std::vector<std::string> schema_names() override { return list_schemas(client_); }
  std::vector<std::string> table_names(const std::string& schema) override {
    return list_tables(client_, schema.empty() ? own_schema_ : schema);
  }
  void describe(Table& table) override {
    if (table.schema.empty()) table.schema = own_schema_;
    table.convention = &convention_;
    describe_table(client_, table);
  }
  StreamPtr read(const ReadRequest& request) override { return read_rows(client_, request); }

  Wire wire() const override { return client_.wire(); }
  void begin_snapshot() override { client_.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"); }
  void end_snapshot() override { client_.execute("COMMIT"); }
  std::function<void()> interrupter() override { return client_.canceller(); }

 private:
  Client client_;
  std::string own_schema_;
  const SourceConvention& convention_;
};

class PostgresAdapter final : public Adapter {
 public:
  explicit PostgresAdapter(const SourceConfig& config)
      : url_(config.url),
        schema_(config.options.contains("schema") ? config.options.at("schema") : "public"),
        for_utf8_("Postgres", config.name, dialect(true)),
        for_other_encodings_("Postgres", config.name, dialect(false)) {
    PQconninfoOption* options = PQconninfoParse(url_.c_str(), nullptr);
    if (options == nullptr) {
      throw SqlError(sqlstate::config_file_error, "libpq cannot read the URL")
          .with_hint("The form is postgresql://user:password@host:port/database, with special characters as %XX.");
    }
    PQconninfoFree(options);
  }

  const SourceConvention& convention() const override { return for_utf8_; }

  std::unique_ptr<Connection> connect() const override {
    Client client(url_);
    const SourceConvention& convention = client.is_utf8() ? for_utf8_ : for_other_encodings_;
    return std::make_unique<PostgresConnection>(std::move(client), schema_, convention);
  }

 private:
  std::string url_;
  std::string schema_;
  SqlConvention for_utf8_;
  SqlConvention for_other_encodings_;
};

}  // namespace
}  // namespace postgres

AdapterKind postgres_adapter() {
  return {.name = "postgres",
          .description = "PostgreSQL, through libpq",
          .url_schemes = {"postgresql", "postgres"},
          .options = {"schema"},
          .make = [](const SourceConfig& config) { return std::make_unique<postgres::PostgresAdapter>(config); },
          .dialects = {{"postgres", &postgres::dialect(true)}}};
}

}  // namespace tufa
