#include "adapters/sqlite/database.h"

namespace tufa::sqlite {

Database::Database(const std::filesystem::path& path) {
  sqlite3* opened = nullptr;
  int status = sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened, sqlite3_close_v2);
  if (status != SQLITE_OK)
    throw SqlError(sqlstate::cannot_connect, R"(cannot open "{}": {})", path.string(), sqlite3_errstr(status));
  constexpr int patience_for_writers_ms = 5000;
  sqlite3_busy_timeout(opened, patience_for_writers_ms);
  // Or else the quoted name of a column that has been dropped would be taken for a string.
  sqlite3_db_config(opened, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
}

Prepared Database::prepare(const std::string& sql) const {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) throw error();
  return {statement, sqlite3_finalize};
}

bool Database::step(const Prepared& statement) const {
  int status = sqlite3_step(statement.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) throw error();
  return status == SQLITE_ROW;
}

std::vector<std::vector<std::string>> Database::query(const std::string& sql) const {
  Prepared statement = prepare(sql);
  std::vector<std::vector<std::string>> rows;
  while (step(statement)) {
    std::vector<std::string>& row = rows.emplace_back();
    for (int i = 0; i < sqlite3_column_count(statement.get()); ++i) row.emplace_back(text_of(statement, i));
  }
  return rows;
}

SqlError Database::error() const {
  std::string_view message = sqlite3_errmsg(handle_.get());
  bool is_stale = message.starts_with("no such column") || message.starts_with("no such table");
  return {is_stale ? sqlstate::source_schema_changed : sqlstate::source_error, "{}", message};
}

std::string_view text_of(const Prepared& statement, int column) {
  bool is_blob = sqlite3_column_type(statement.get(), column) == SQLITE_BLOB;
  const void* bytes =
      is_blob ? sqlite3_column_blob(statement.get(), column) : sqlite3_column_text(statement.get(), column);
  return {static_cast<const char*>(bytes), static_cast<size_t>(sqlite3_column_bytes(statement.get(), column))};
}

}  // namespace tufa::sqlite
