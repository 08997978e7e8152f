#include "adapters/adapter.h"

#include "adapters/postgres/catalog.h"
#include "adapters/postgres/dialect.h"
#include "adapters/postgres/habits.h"
#include "adapters/postgres/jdbc.h"
#include "adapters/postgres/listing.h"
#include "adapters/postgres/rows.h"
#include "conventions/remote/sql_convention.h"

namespace tufa {
namespace postgres {
namespace {

class PostgresConnection final : public Connection {
 public:
  PostgresConnection(Client client, std::string own_schema, const SourceConvention& convention)
      : client_(std::move(client)), own_schema_(std::move(own_schema)), convention_(convention) {}

  std::string server_version() override {
    const char* version = PQparameterStatus(client_.handle(), "server_version");
    return fmt::format("PostgreSQL {}", version != nullptr ? version : "");
  }
  std::vector<std::string> schema_names() override { return ask(list_schemas); }
  std::vector<std::string> table_names(const std::string& schema) override {
    return ask([&](const Client& client) { return list_tables(client, schema.empty() ? own_schema_ : schema); });
  }
  std::vector<std::string> forbidden_tables() override {
    return ask([&](const Client& client) { return list_forbidden_tables(client, own_schema_); });
  }
  void describe(Table& table) override {
    if (table.schema.empty()) table.schema = own_schema_;
    table.convention = &convention_;
    ask([&](const Client& client) {
      describe_table(client, table);
      return true;
    });
  }
  std::vector<std::string> versions(std::span<const TablePtr> tables) override {
    return versions_of(client_, tables, own_schema_);
  }
  Listing list() override {
    return ask([&](const Client& client) { return list_schema(client, own_schema_); });
  }
  std::string materialized_query(const Table& table) override {
    return ask([&](const Client& client) { return query_of_materialized_view(client, table); });
  }
  StreamPtr read(const ReadRequest& request) override { return read_rows(client_, request); }
  void learn_habit(const ReadRequest& request, const std::vector<TablePtr>& tables) override {
    habits_.learn(client_, request, tables);
  }
  Attempt try_habit(const ReadRequest& request) override { return habits_.attempt(client_, request, *this); }

  Wire wire() const override { return client_.wire(); }
  void begin_snapshot() override { client_.begin(); }
  void end_snapshot() override { client_.commit(); }
  std::function<void()> interrupter() override { return client_.canceller(); }
  size_t stop_statements(const std::string& label) override { return postgres::stop_statements(client_, label); }

 private:
  template <class Question>
  std::invoke_result_t<Question, const Client&> ask(Question question) {
    const bool has_begun = client_.begin_if_pooled();
    auto answer = question(client_);
    if (has_begun) client_.commit();
    return answer;
  }

  Client client_;
  Habits habits_;
  std::string own_schema_;
  const SourceConvention& convention_;
};

/// libpq would take a part of it for the host, the port or the database, and quote that in its errors.
bool has_unescaped_password(std::string_view url) {
  const size_t scheme_end = url.find("://");
  if (scheme_end == std::string_view::npos) return false;
  url.remove_prefix(scheme_end + 3);
  url = url.substr(0, url.find('?'));
  const size_t last_at = url.rfind('@');
  if (last_at == std::string_view::npos) return false;
  const std::string_view login = url.substr(0, last_at);
  const bool may_be_in_database_name =
      login.find('/') != std::string_view::npos && url.find_first_of("/:", last_at) == std::string_view::npos;
  return !may_be_in_database_name && login.find(':') != std::string_view::npos &&
         login.find_first_of("/@") != std::string_view::npos;
}

class PostgresAdapter final : public Adapter {
 public:
  explicit PostgresAdapter(const SourceConfig& config)
      : config_(config),
        schema_(config.options.find("schema") != nullptr ? config.options.find("schema")->text() : "public"),
        for_utf8_("Postgres", config.name, dialect(true)),
        for_other_encodings_("Postgres", config.name, dialect(false)) {
    const std::shared_ptr<PQconninfoOption> options(PQconninfoParse(config.url.c_str(), nullptr), PQconninfoFree);
    if (options == nullptr || has_unescaped_password(config.url)) {
      throw SqlError(sqlstate::config_file_error, "libpq cannot read the URL")
          .with_hint("The form is postgresql://user:password@host:port/database, with special characters as %XX.");
    }
    if (!config.share_login_with.empty()) endpoint_ = postgres::jdbc_endpoint(config);
  }

  const SourceConvention& convention() const override { return for_utf8_; }
  std::string own_schema() const override { return schema_; }
  const JdbcEndpoint* jdbc_endpoint() const override { return endpoint_.get(); }

  std::unique_ptr<Connection> connect() const override {
    Client client(config_.url, config_.password());
    const SourceConvention& convention = client.is_utf8() ? for_utf8_ : for_other_encodings_;
    return std::make_unique<PostgresConnection>(std::move(client), schema_, convention);
  }

 private:
  SourceConfig config_;
  std::string schema_;
  SqlConvention for_utf8_;
  SqlConvention for_other_encodings_;
  std::unique_ptr<JdbcEndpoint> endpoint_;
};

}  // namespace
}  // namespace postgres

AdapterKind postgres_adapter() {
  return {.name = "postgres",
          .description = "PostgreSQL, through libpq",
          .url_schemes = {"postgresql", "postgres"},
          .options = {"schema"},
          .make = [](const SourceConfig& config) { return std::make_unique<postgres::PostgresAdapter>(config); },
          .dialects = {{"postgres", &postgres::dialect(true)}},
          .advice =
              "Check the host, port, user and database in its url, and the server's listen_addresses and pg_hba.conf."};
}

}  // namespace tufa
