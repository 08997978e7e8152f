#include "adapters/postgres/client.h"

#include <array>

#include "core/lists.h"
#include "core/types/text.h"

namespace tufa::postgres {
namespace {

constexpr std::array<std::string_view, 8> session_settings{"default_transaction_read_only = on",
                                                           "standard_conforming_strings = on",
                                                           "TimeZone = 'UTC'",
                                                           "DateStyle = 'ISO, MDY'",
                                                           "IntervalStyle = postgres",
                                                           "extra_float_digits = 3",
                                                           "transform_null_equals = off",
                                                           "client_min_messages = error"};

std::string set_all(std::string_view command) {
  return join(session_settings, "; ", [&](std::string_view setting) { return fmt::format("{} {}", command, setting); });
}

PGconn* open_connection(const std::string& url, const std::optional<std::string>& password) {
  // Later entries win, so the URL can change those before it. The timeouts notice a host that has vanished.
  const std::array keys{"connect_timeout",     "application_name", "keepalives_idle",
                        "keepalives_interval", "keepalives_count", "dbname",
                        "client_encoding",     "password",         static_cast<const char*>(nullptr)};
  const std::array values{"10",
                          "tufa",
                          "30",
                          "10",
                          "3",
                          url.c_str(),
                          "UTF8",
                          password ? password->c_str() : nullptr,
                          static_cast<const char*>(nullptr)};
  return PQconnectdbParams(keys.data(), values.data(), 1);
}

std::string first_line(std::string_view text) { return std::string(text.substr(0, text.find('\n'))); }

SqlState state_for_tufa(SqlState state) {
  std::string_view kind = state.error_class();
  if (kind == "21" || kind == "22") return state;
  if (kind == "08" || state.code().starts_with("57P")) return sqlstate::connection_failure;
  constexpr std::array of_stale_plans{sqlstate::undefined_table, sqlstate::undefined_column,
                                      sqlstate::undefined_function, sqlstate::datatype_mismatch,
                                      sqlstate::undefined_schema};
  return contains(of_stale_plans, state) ? sqlstate::source_schema_changed : sqlstate::source_error;
}

}  // namespace

std::string local_settings() { return set_all("SET LOCAL"); }

Client::Client(const std::string& url, const std::optional<std::string>& password)
    : connection_(open_connection(url, password), PQfinish) {
  if (PQstatus(handle()) != CONNECTION_OK) {
    const std::string message = first_line(PQerrorMessage(handle()));  // libpq gives no SQLSTATE here.
    const bool is_refused =
        PQconnectionUsedPassword(handle()) != 0 && message.find("authentication failed") != std::string::npos;
    throw SqlError(is_refused ? sqlstate::invalid_password : sqlstate::cannot_connect, "{}", message);
  }
  PQsetNoticeProcessor(
      handle(), [](void* /*context*/, const char* /*notice*/) {}, nullptr);
  cancel_ = [request = std::shared_ptr<PGcancel>(PQgetCancel(handle()), PQfreeCancel)] {
    std::array<char, 256> ignored{};
    PQcancel(request.get(), ignored.data(), ignored.size());
  };
  // A pooler gives its clients process numbers of its own. Settings made here would stay with whoever comes next.
  is_pooled_ = query("SELECT pg_catalog.pg_backend_pid()").at(0).at(0) != std::to_string(PQbackendPID(handle()));
  if (!is_pooled_) execute(set_all("SET").c_str());
}

void Client::begin() const {
  const std::string begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
  execute((is_pooled_ ? begin + "; " + local_settings() : begin).c_str());
}

bool Client::begin_if_pooled() const {
  if (!is_pooled_ || PQtransactionStatus(handle()) != PQTRANS_IDLE) return false;
  begin();
  return true;
}

bool Client::is_utf8() const {
  const char* encoding = PQparameterStatus(handle(), "server_encoding");
  return encoding != nullptr && std::string_view(encoding) == "UTF8";
}

void Client::execute(const char* sql) const {
  ++wire_.round_trips;
  Result result(PQexec(handle(), sql));
  if (PQresultStatus(result.get()) != PGRES_COMMAND_OK) throw error(result.get());
}

void Client::prepare(const std::string& name, const std::string& sql, const std::vector<::Oid>& types) const {
  ++wire_.round_trips;
  const Result result(PQprepare(handle(), name.c_str(), sql.c_str(), static_cast<int>(types.size()), types.data()));
  if (PQresultStatus(result.get()) != PGRES_COMMAND_OK) throw error(result.get());
}

std::vector<std::vector<std::string>> Client::query(const char* sql, const std::vector<std::string>& parameters) const {
  std::vector<const char*> values = map_to_vector(parameters, &std::string::c_str);
  return rows_of(Result(
      PQexecParams(handle(), sql, static_cast<int>(values.size()), nullptr, values.data(), nullptr, nullptr, 0)));
}

std::vector<std::vector<std::string>> Client::query_often(const char* name, const char* sql,
                                                          const std::vector<std::string>& parameters) const {
  if (is_pooled_) return query(sql, parameters);
  if (!contains(prepared_, name)) {
    prepare(name, sql);
    prepared_.emplace_back(name);
  }
  std::vector<const char*> values = map_to_vector(parameters, &std::string::c_str);
  return rows_of(
      Result(PQexecPrepared(handle(), name, static_cast<int>(values.size()), values.data(), nullptr, nullptr, 0)));
}

std::vector<std::vector<std::string>> Client::rows_of(const Result& result) const {
  ++wire_.round_trips;
  if (PQresultStatus(result.get()) != PGRES_TUPLES_OK) throw error(result.get());
  std::vector<std::vector<std::string>> rows(PQntuples(result.get()));
  for (int row = 0; row < std::ssize(rows); ++row) {
    for (int column = 0; column < PQnfields(result.get()); ++column) {
      rows[row].emplace_back(PQgetvalue(result.get(), row, column));
    }
  }
  return rows;
}

SqlError Client::error(const PGresult* result) const {
  const char* state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  const char* message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  if (state == nullptr || message == nullptr) {
    return {sqlstate::connection_failure, "{}", first_line(PQerrorMessage(handle()))};
  }
  return {state_for_tufa(SqlState(state)), "{}", message};
}

}  // namespace tufa::postgres
