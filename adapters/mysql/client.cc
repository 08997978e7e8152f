#include "adapters/mysql/client.h"

#include <cppconn/driver.h>
#include <cppconn/resultset.h>
#include <cppconn/statement.h>
#include <mysql_driver.h>

namespace tufa::mysql {
namespace {

constexpr int connect_timeout_seconds = 10;

// The defaults, or an administrator's choices, could cut results short, pad CHAR, or turn '' into NULL.
// The long write timeout lets a slow client hold a stream back.
constexpr std::string_view session_settings =
    "time_zone = '+00:00', sql_mode = '', sql_select_limit = 18446744073709551615, sql_auto_is_null = 0, "
    "max_sort_length = 16384, net_write_timeout = 3600, autocommit = 1";
// Or else row counts may be a day old.
constexpr std::string_view mysql_settings = ", information_schema_stats_expiry = 0";
// The cache would give 'A' the result for 'a', and so would a grouping that is split by its table's index.
constexpr std::string_view mariadb_switches = "subquery_cache=off,split_materialized=off";

std::string collation_switches(Flavor flavor, std::string_view state) {
  return fmt::format(
      fmt::runtime(flavor == Flavor::mariadb ? "index_condition_pushdown={0},rowid_filter={0},"
                                               "condition_pushdown_for_derived={0},condition_pushdown_from_having={0}"
                                             : "index_condition_pushdown={0},derived_condition_pushdown={0}"),
      state);
}

std::string set_session(Flavor flavor) {
  return fmt::format(
      "SET NAMES utf8mb4 COLLATE {}, {}{}", exact_collation(flavor), session_settings,
      flavor == Flavor::mysql
          ? std::string(mysql_settings)
          : fmt::format(", optimizer_switch = '{}', in_predicate_conversion_threshold = 0", mariadb_switches));
}

void add_tls_options(const Server& server, sql::ConnectOptionsMap& options) {
  const Address& address = server.address;
  if (address.tls == Address::Tls::off) return;
  options["sslEnforce"] = true;
  options["sslVerify"] = address.tls == Address::Tls::verified;
  for (const auto& [name, file] :
       {std::pair("sslCA", address.tls_authority), {"sslCert", address.tls_certificate}, {"sslKey", address.tls_key}}) {
    if (!file.empty()) options[name] = sql::SQLString((server.config.base_directory / file).string());
  }
}

std::unique_ptr<sql::Connection> open_connection(const Server& server) {
  constexpr int access_denied = 1045;
  const Address& address = server.address;
  static sql::Driver* const driver = sql::mysql::get_driver_instance();
  sql::ConnectOptionsMap options;
  options["hostName"] =
      sql::SQLString(address.socket.empty() ? "tcp://" + address.host.to_string() : "unix://" + address.socket);
  options["userName"] = sql::SQLString(address.user);
  options["password"] = sql::SQLString(server.config.password().value_or(address.password));
  options["schema"] = sql::SQLString(address.database);
  options["OPT_CHARSET_NAME"] = sql::SQLString("utf8mb4");
  options["OPT_CONNECT_TIMEOUT"] = connect_timeout_seconds;
  options["OPT_LOCAL_INFILE"] = 0;
  options["CLIENT_MULTI_STATEMENTS"] = false;
  add_tls_options(server, options);
  try {
    return std::unique_ptr<sql::Connection>(driver->connect(options));
  } catch (const sql::SQLException& error) {
    throw SqlError(error.getErrorCode() == access_denied ? sqlstate::invalid_password : sqlstate::cannot_connect, "{}",
                   error.what());
  }
}

void execute_on(sql::Connection& connection, const std::string& sql) {
  with_connector([&] { std::unique_ptr<sql::Statement>(connection.createStatement())->execute(sql); });
}

std::vector<std::vector<std::string>> query_on(sql::Connection& connection, const std::string& sql) {
  return with_connector([&] {
    std::unique_ptr<sql::Statement> statement(connection.createStatement());
    std::unique_ptr<sql::ResultSet> result(statement->executeQuery(sql));
    std::vector<std::vector<std::string>> rows;
    while (result->next()) {
      std::vector<std::string>& row = rows.emplace_back(result->getMetaData()->getColumnCount());
      for (uint32_t i = 0; i < row.size(); ++i) row[i] = result->getString(i + 1);
    }
    return rows;
  });
}

/// The id, the user, and the client's host and port. After a restart or a failover, the id alone is someone else's.
std::vector<std::string> identify_session(sql::Connection& connection, std::string_view id) {
  auto rows = query_on(
      connection, fmt::format("SELECT id, user, host FROM information_schema.processlist WHERE id = {} LIMIT 1", id));
  return rows.empty() ? std::vector<std::string>() : rows[0];
}

/// Returns whether the session is known to be gone.
bool kill_session(const Server& server, const std::vector<std::string>& session) {
  try {
    std::unique_ptr<sql::Connection> control = open_connection(server);
    if (identify_session(*control, session.at(0)) == session) execute_on(*control, "KILL " + session[0]);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

SqlState state_of(int code) {
  switch (code) {
    case 1242: return sqlstate::cardinality_violation;
    case 1264:
    case 1690: return sqlstate::numeric_out_of_range;
    case 1292: return sqlstate::invalid_datetime_format;
    case 1365: return sqlstate::division_by_zero;
    case 1054:                                          // No such column.
    case 1146: return sqlstate::source_schema_changed;  // No such table.
    case 1053:                                          // Shutting down.
    case 1927:                                          // Killed.
    case 2006:                                          // Gone away.
    case 2013:                                          // Lost.
    case 4031: return sqlstate::connection_failure;     // Idle for too long.
    default: return sqlstate::source_error;
  }
}

}  // namespace

// The last value for a variable wins.
std::string settings_in_one_statement(Flavor flavor) {
  const bool is_mariadb = flavor == Flavor::mariadb;
  return fmt::format("{}, {} = 1, optimizer_switch = '{}{}{}'", set_session(flavor),
                     is_mariadb ? "tx_read_only" : "transaction_read_only", collation_switches(flavor, "off"),
                     is_mariadb ? "," : "", is_mariadb ? mariadb_switches : "");
}

SqlError server_error(int code, std::string_view message) { return {state_of(code), "{} (error {})", message, code}; }

Client::Client(std::shared_ptr<Server> server) : connection_(open_connection(*server)) {
  // Unless it has to verify, the connector goes on in the clear with a server that offers no TLS.
  if (server->address.tls == Address::Tls::required && query("SHOW STATUS LIKE 'Ssl_cipher'").at(0).at(1).empty())
    throw SqlError(sqlstate::cannot_connect, "SSL is required, but the server does not offer it");
  const std::vector<std::string> about = query("SELECT VERSION(), @@max_allowed_packet LIMIT 1").at(0);
  if (about[0].find("MariaDB") != std::string::npos) flavor_ = Flavor::mariadb;
  max_statement_bytes_ = std::stoul(about[1]);
  execute(set_session(flavor_));
  execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
  kill_ = [server = std::move(server), session = identify_session(*connection_, "CONNECTION_ID()"),
           is_gone = std::make_shared<bool>(false)] {
    std::scoped_lock lock(server->control);
    *is_gone = *is_gone || kill_session(*server, session);
  };
}

void Client::execute(const std::string& sql) const {
  ++wire_.round_trips;
  execute_on(*connection_, sql);
}

void Client::distrust_collations(bool distrusts) const {
  if (std::exchange(distrusts_collations_, distrusts) == distrusts) return;
  execute(fmt::format("SET optimizer_switch = '{}'", collation_switches(flavor_, distrusts ? "off" : "default")));
}

std::vector<std::vector<std::string>> Client::query(const std::string& sql) const {
  ++wire_.round_trips;
  return query_on(*connection_, sql);
}

}  // namespace tufa::mysql
