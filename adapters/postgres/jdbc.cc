#include "adapters/postgres/jdbc.h"

#include <absl/strings/str_replace.h>

#include "adapters/url.h"

namespace tufa::postgres {
namespace {

using Keywords = std::map<std::string, std::string>;

Keywords keywords_of(const std::string& url) {
  const std::shared_ptr<PQconninfoOption> options(PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  Keywords keywords;
  for (const PQconninfoOption* option = options.get(); option != nullptr && option->keyword != nullptr; ++option) {
    if (option->val != nullptr && *option->val != '\0') keywords.emplace(option->keyword, option->val);
  }
  return keywords;
}

/// Nothing if the connection relies on what only this machine has, or on what the driver would not be told.
std::optional<std::string> url_from(Keywords keywords) {
  constexpr std::array<std::string_view, 11> harmless{"host",
                                                      "port",
                                                      "dbname",
                                                      "user",
                                                      "password",
                                                      "sslmode",
                                                      "options",
                                                      "application_name",
                                                      "connect_timeout",
                                                      "client_encoding",
                                                      "target_session_attrs"};
  const bool is_carried = std::ranges::all_of(keywords, [&](const auto& each) {
    return contains(harmless, each.first) || each.first.starts_with("keepalives");
  });
  const std::string& host = keywords["host"];
  const std::string& port = keywords.try_emplace("port", "5432").first->second;
  if (!is_carried || host.empty() || host.find_first_of("/@,") != std::string::npos || !keywords.contains("user"))
    return std::nullopt;
  std::string url = fmt::format("jdbc:postgresql://{}:{}/{}", contains(host, ':') ? "[" + host + "]" : host, port,
                                percent_encoded(keywords.try_emplace("dbname", keywords["user"]).first->second));
  for (const char* key : {"sslmode", "options"}) {
    if (keywords.contains(key))
      url += fmt::format("{}{}={}", contains(url, '?') ? '&' : '?', key, percent_encoded(keywords[key]));
  }
  return url;
}

class PostgresEndpoint final : public JdbcEndpoint {
 public:
  explicit PostgresEndpoint(const SourceConfig& config)
      : config_(config), keywords_(keywords_of(config.url)), url_(config.jdbc_url_or(url_from(keywords_))) {
    if (!url_.starts_with("jdbc:")) throw SqlError(sqlstate::config_file_error, "its jdbc_url must start with jdbc:");
  }

  JdbcLogin login() const override {
    JdbcLogin login{url_, {{"ApplicationName", "tufa jdbc"}}};
    for (const char* key : {"user", "password"}) {
      if (keywords_.contains(key)) login.properties[key] = keywords_.at(key);
    }
    if (const std::optional<std::string> password = config_.password()) login.properties["password"] = *password;
    return login;
  }

  // The driver streams only within a transaction, so there is one, and a pooler keeps nothing of it.
  std::string session_statement(const Dialect& /*dialect*/) const override {
    return "SET TRANSACTION READ ONLY; " + local_settings();
  }

  // Subtracting an infinite date fails, as it has to: no number stands for one.
  std::string carried_value(const Carried& column, const std::string& name) const override {
    std::string days = fmt::format("({}::date - DATE '1970-01-01')", name);
    switch (column.form()) {
      case Carried::Form::plain: return text_types.contains(column.type.id) ? name + "::text" : name;
      case Carried::Form::decimal: return name + "::text";
      case Carried::Form::days: return days;
      case Carried::Form::micros:
        return fmt::format(
            "{0} * 86400000000 + (date_part('hour', {1}) * 3.6e9 + date_part('minute', {1}) * 6e7)::int8"
            " + date_part('microseconds', {1})::int8",
            days, name);
      default:  // A cast would drop the padding of a char.
        return fmt::format("CASE WHEN {0} IS NOT NULL THEN pg_catalog.concat({0}) END", name);
    }
  }

  // The driver takes ? for a parameter. And the statement is first described in a session that has the server's own
  // standard_conforming_strings, so each backslash is put in a form that does not depend on that.
  std::string escaped(std::string statement) const override {
    std::string safe;
    for (size_t at = 0, end = 0; at < statement.size(); at = end + 1) {
      const char c = statement[end = at];
      if (c != '\'' && c != '"') {
        safe.append(c == '?' ? 2 : 1, c);
        continue;
      }
      for (end = statement.find(c, at + 1); statement[end + 1] == c;) end = statement.find(c, end + 2);
      const std::string quoted = statement.substr(at, end + 1 - at);
      safe += c == '\'' && contains(quoted, '\\')
                  ? " E'" +
                        absl::StrReplaceAll(quoted.substr(1, quoted.size() - 2), {{"\\", "\\\\"}, {"''", "\\x27"}}) +
                        "'"
                  : quoted;
    }
    return safe;
  }

 private:
  SourceConfig config_;
  Keywords keywords_;
  std::string url_;
};

}  // namespace

std::unique_ptr<JdbcEndpoint> jdbc_endpoint(const SourceConfig& config) {
  return std::make_unique<PostgresEndpoint>(config);
}

size_t stop_statements(const Client& client, const std::string& label) {
  return client
      .query(R"(SELECT pg_catalog.pg_terminate_backend(pid) FROM pg_catalog.pg_stat_activity
                WHERE backend_type = 'client backend' AND state <> 'idle' AND pg_catalog.strpos(query, $1) > 0)",
             {label})
      .size();
}

}  // namespace tufa::postgres
