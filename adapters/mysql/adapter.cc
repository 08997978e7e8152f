#include "adapters/adapter.h"

#include "adapters/mysql/catalog.h"
#include "adapters/mysql/jdbc.h"
#include "adapters/mysql/listing.h"
#include "adapters/mysql/rows.h"
#include "conventions/remote/sql_convention.h"

namespace tufa {
namespace mysql {
namespace {

class MySqlConnection final : public Connection {
 public:
  MySqlConnection(Client client, const SourceConvention& convention)
      : client_(std::move(client)), convention_(convention) {}

  std::string server_version() override {
    const std::string version = client_.query("SELECT VERSION()").at(0).at(0);
    return (client_.flavor() == Flavor::mariadb ? "MariaDB " : "MySQL ") + version.substr(0, version.find('-'));
  }
  std::vector<std::string> schema_names() override { return list_schemas(client_); }
  std::vector<std::string> table_names(const std::string& schema) override { return list_tables(client_, schema); }
  void describe(Table& table) override {
    table.convention = &convention_;
    table.max_statement_bytes = client_.max_statement_bytes();
    describe_table(client_, table);
  }
  std::vector<std::string> versions(std::span<const TablePtr> tables) override {
    return map_to_vector(tables, [&](const TablePtr& table) { return version_of(client_, *table); });
  }
  Listing list() override { return list_schema(client_); }
  StreamPtr read(const ReadRequest& request) override { return read_rows(client_, request); }

  Wire wire() const override { return client_.wire(); }
  void begin_snapshot() override { client_.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT"); }
  void end_snapshot() override { client_.execute("COMMIT"); }
  std::function<void()> interrupter() override { return client_.killer(); }
  size_t stop_statements(const std::string& label) override { return mysql::stop_statements(client_, label); }

 private:
  Client client_;
  const SourceConvention& convention_;
};

class MySqlAdapter final : public Adapter {
 public:
  explicit MySqlAdapter(const SourceConfig& config)
      : for_mariadb_("JDBC-MySQL", config.name, dialect(Flavor::mariadb)),
        for_mysql_("JDBC-MySQL", config.name, dialect(Flavor::mysql)) {
    server_->config = config;
    server_->address = Address::parse(config.url);
    if (!config.share_login_with.empty()) endpoint_ = mysql::jdbc_endpoint(config);
  }

  const SourceConvention& convention() const override { return for_mysql_; }
  std::string own_schema() const override { return server_->address.database; }
  const JdbcEndpoint* jdbc_endpoint() const override { return endpoint_.get(); }

  std::unique_ptr<Connection> connect() const override {
    Client client(server_);
    const SourceConvention& convention = client.flavor() == Flavor::mariadb ? for_mariadb_ : for_mysql_;
    return std::make_unique<MySqlConnection>(std::move(client), convention);
  }

 private:
  std::shared_ptr<Server> server_ = std::make_shared<Server>();
  SqlConvention for_mariadb_;
  SqlConvention for_mysql_;
  std::unique_ptr<JdbcEndpoint> endpoint_;
};

}  // namespace
}  // namespace mysql

AdapterKind mysql_adapter() {
  return {.name = "mysql",
          .description = "MySQL and MariaDB, through Connector/C++",
          .url_schemes = {"mysql", "mariadb"},
          .make = [](const SourceConfig& config) { return std::make_unique<mysql::MySqlAdapter>(config); },
          .dialects = {{"mysql", &mysql::dialect(mysql::Flavor::mysql)},
                       {"mariadb", &mysql::dialect(mysql::Flavor::mariadb)}},
          .advice = "Check the host, port, user and database in its url, and the server's bind-address and grants."};
}

}  // namespace tufa
