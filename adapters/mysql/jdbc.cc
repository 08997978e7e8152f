#include "adapters/mysql/jdbc.h"

namespace tufa::mysql {
namespace {

// The two drivers spell the options for TLS differently, and each passes over those that it does not know.
std::optional<std::string> url_from(const Address& address) {
  if (!address.socket.empty() || address.tls != Address::Tls::off) return std::nullopt;
  return fmt::format("jdbc:mysql://{}/{}?permitMysqlScheme", address.host.to_string(),
                     percent_encoded(address.database));
}

class MySqlEndpoint final : public JdbcEndpoint {
 public:
  explicit MySqlEndpoint(const SourceConfig& config)
      : config_(config), address_(Address::parse(config.url)), url_(config.jdbc_url_or(url_from(address_))) {
    // For any other scheme Spark puts names in double quotes, which the server would take for strings.
    if (!url_.starts_with("jdbc:mysql:")) {
      throw SqlError(sqlstate::config_file_error, "its jdbc_url must start with jdbc:mysql:")
          .with_hint("MariaDB's driver takes such a URL if it has the option permitMysqlScheme.");
    }
  }

  JdbcLogin login() const override {
    return {url_,
            {{"user", address_.user},
             {"password", config_.password().value_or(address_.password)},
             {"useCursorFetch", "true"},  // Or Connector/J would hold all the rows.
             {"allowLocalInfile", "false"}}};
  }

  std::string session_statement(const Dialect& of_source) const override {
    return settings_in_one_statement(&of_source == &dialect(Flavor::mariadb) ? Flavor::mariadb : Flavor::mysql);
  }

  std::string carried_value(const Carried& column, const std::string& name) const override {
    const TypeId type = column.type.id;
    if (column.form() == Carried::Form::days)
      return fmt::format("DATEDIFF({}, DATE '1970-01-01')", if_valid_date(name));
    if (column.form() == Carried::Form::micros)
      return fmt::format("TIMESTAMPDIFF(MICROSECOND, TIMESTAMP '1970-01-01 00:00:00', {})", if_valid_date(name));
    if (integer_types.contains(type) || type == TypeId::boolean) return "CAST(" + name + " AS SIGNED)";
    return float_types.contains(type) || type == TypeId::bytea ? name : "CONVERT(" + name + " USING utf8mb4)";
  }

 private:
  SourceConfig config_;
  Address address_;
  std::string url_;
};

}  // namespace

std::unique_ptr<JdbcEndpoint> jdbc_endpoint(const SourceConfig& config) {
  return std::make_unique<MySqlEndpoint>(config);
}

size_t stop_statements(const Client& client, const std::string& label) {
  const auto sessions =
      client.query(fmt::format("SELECT id FROM information_schema.processlist WHERE id <> CONNECTION_ID() AND "
                               "LOCATE({}, CAST(info AS BINARY)) > 0",
                               text_literal(label)));
  for (const std::vector<std::string>& session : sessions) {
    try {
      client.execute("KILL " + session[0]);
    } catch (const SqlError& error) {
      if (error.state == sqlstate::connection_failure) throw;  // Otherwise it has ended meanwhile.
    }
  }
  return sessions.size();
}

}  // namespace tufa::mysql
