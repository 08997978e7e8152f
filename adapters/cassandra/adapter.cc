#include "adapters/adapter.h"

#include "adapters/cassandra/catalog.h"
#include "adapters/cassandra/convention.h"
#include "adapters/cassandra/rows.h"
#include "adapters/host_list.h"

namespace tufa {
namespace cassandra {
namespace {

std::vector<std::string> option_keys() { return concatenated(ClientTls::keys, {"consistency"}); }

Consistency consistency_in(const Option& options) {
  using enum Consistency;
  const Option* option = options.find("consistency");
  if (option == nullptr) return local_quorum;
  return std::array{one, two, three, quorum, all, local_quorum, local_one}[option->choice(
      {"one", "two", "three", "quorum", "all", "local_quorum", "local_one"})];
}

class CassandraConnection final : public Connection {
 public:
  CassandraConnection(Client client, std::string keyspace, Consistency consistency)
      : client_(std::move(client)), keyspace_(std::move(keyspace)), consistency_(consistency) {
    const std::string lookup = "SELECT keyspace_name FROM system_schema.keyspaces WHERE keyspace_name = ";
    if (client_.query(lookup + enquote(keyspace_, '\'')).empty())
      throw SqlError(sqlstate::cannot_connect, R"(there is no keyspace "{}")", printable(keyspace_));
  }

  std::string server_version() override {
    return "Cassandra " + client_.query("SELECT release_version FROM system.local").at(0).at(0);
  }
  std::vector<std::string> schema_names() override { return list_keyspaces(client_); }
  std::vector<std::string> table_names(const std::string& schema) override {
    return list_tables(client_, keyspace_for(schema));
  }
  void describe(Table& table) override { describe_table(client_, keyspace_for(table.schema), table); }
  std::vector<std::string> versions(std::span<const TablePtr> tables) override {
    return map_to_vector(
        tables, [&](const TablePtr& table) { return version_of(client_, keyspace_for(table->schema), table->name); });
  }
  Listing list() override { return list_keyspace(client_, keyspace_); }
  StreamPtr read(const ReadRequest& request) override { return read_rows(client_, consistency_, request); }

  Wire wire() const override { return client_.wire(); }
  // The protocol has no way to cancel, but a server works on only the page that it was asked for.
  std::function<void()> interrupter() override { return client_.interrupter(); }

 private:
  const std::string& keyspace_for(const std::string& schema) const { return schema.empty() ? keyspace_ : schema; }

  Client client_;
  std::string keyspace_;
  Consistency consistency_;
};

class CassandraAdapter final : public Adapter {
 public:
  explicit CassandraAdapter(const SourceConfig& config)
      : config_(config),
        url_(Url::parse(config.url, usual_port, "cassandra://user:password@host:port,host:port/keyspace")),
        hosts_(url_.hosts),
        convention_(config.name) {
    if (url_.path.empty()) url_.fail("names no keyspace");
    const Option options = all_options(config.options, url_.options, option_keys());
    tls_ = ClientTls::from(options, config.base_directory);
    consistency_ = consistency_in(options);
  }

  const SourceConvention& convention() const override { return convention_; }
  std::string own_schema() const override { return url_.path; }

  std::unique_ptr<Connection> connect() const override {
    const Login login{url_.user, config_.password().value_or(url_.password)};
    return hosts_.connect([&](const Host& host) {
      return std::make_unique<CassandraConnection>(Client(host, tls_, login), url_.path, consistency_);
    });
  }

 private:
  static constexpr uint16_t usual_port = 9042;

  SourceConfig config_;
  Url url_;
  HostList hosts_;
  ClientTls tls_;
  Consistency consistency_;
  CassandraConvention convention_;
};

}  // namespace
}  // namespace cassandra

AdapterKind cassandra_adapter() {
  return {.name = "cassandra",
          .description = "Apache Cassandra, through its native protocol",
          .url_schemes = {"cassandra"},
          .options = cassandra::option_keys(),
          .make = [](const SourceConfig& config) { return std::make_unique<cassandra::CassandraAdapter>(config); },
          .advice = "Check the hosts, ports and keyspace in its url, its tls, and the servers' rpc_address."};
}

}  // namespace tufa
