#include "adapters/postgres/client.h"

#include <array>

#include "core/lists.h"
#include "core/types/text.h"

namespace tufa::postgres {
namespace {

constexpr const char* session_settings =
    "SET default_transaction_read_only = on; SET standard_conforming_strings = on; SET TimeZone = 'UTC'; "
    "SET DateStyle = 'ISO, MDY'; SET IntervalStyle = postgres; SET extra_float_digits = 3; "
    "SET transform_null_equals = off; SET client_min_messages = error";

PGconn* open_connection(const std::string& url) {
  // Later entries win, so the URL can change the first two.
  std::array<const char*, 5> keys{"connect_timeout", "application_name", "dbname", "client_encoding", nullptr};
  std::array<const char*, 5> values{"10", "tufa", url.c_str(), "UTF8", nullptr};
  return PQconnectdbParams(keys.data(), values.data(), 1);
}

std::string first_line(std::string_view text) { return std::string(text.substr(0, text.find('\n'))); }

SqlState state_for_tufa(SqlState state) {
  std::string_view kind = state.error_class();
  if (kind == "21" || kind == "22") return state;
  if (kind == "08" || state.code().starts_with("57P")) return sqlstate::connection_failure;
  constexpr std::array of_stale_plans{sqlstate::undefined_table, sqlstate::undefined_column,
                                      sqlstate::undefined_function, sqlstate::datatype_mismatch};
  return contains(of_stale_plans, state) ? sqlstate::source_schema_changed : sqlstate::source_error;
}

}  // namespace

Client::Client(const std::string& url) : connection_(open_connection(url), PQfinish) {
  if (PQstatus(handle()) != CONNECTION_OK) {
    throw SqlError(sqlstate::cannot_connect, "{}", first_line(PQerrorMessage(handle())));
  }
  PQsetNoticeProcessor(
      handle(), [](void* /*context*/, const char* /*notice*/) {}, nullptr);
  cancel_ = [request = std::shared_ptr<PGcancel>(PQgetCancel(handle()), PQfreeCancel)] {
    std::array<char, 256> ignored{};
    PQcancel(request.get(), ignored.data(), ignored.size());
  };
  execute(session_settings);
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

std::vector<std::vector<std::string>> Client::query(const char* sql, const std::vector<std::string>& parameters) const {
  std::vector<const char*> values = map_to_vector(parameters, &std::string::c_str);
  Result result(
      PQexecParams(handle(), sql, static_cast<int>(values.size()), nullptr, values.data(), nullptr, nullptr, 0));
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
