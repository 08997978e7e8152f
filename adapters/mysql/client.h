#pragma once

#include <cppconn/connection.h>
#include <cppconn/exception.h>

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "adapters/adapter.h"
#include "adapters/mysql/address.h"
#include "adapters/mysql/dialect.h"
#include "core/error.h"

namespace tufa::mysql {

/// A server, and the turn at its one control connection.
struct Server {
  SourceConfig config;
  Address address;
  std::mutex control;
};

/// A connection whose session has none of the settings that would change an answer.
class Client {
 public:
  explicit Client(std::shared_ptr<Server> server);

  sql::Connection& handle() const { return *connection_; }
  Flavor flavor() const { return flavor_; }
  size_t max_statement_bytes() const { return max_statement_bytes_; }
  /// Whoever uses the handle adds to this.
  Wire& wire() const { return wire_; }
  void execute(const std::string& sql) const;
  /// Turns off, or back on, the optimizations that test text on another value than a row's own, if the two are equal
  /// in its collation.
  void distrust_collations(bool distrusts) const;
  /// All rows as text, with NULL as the empty string.
  std::vector<std::vector<std::string>> query(const std::string& sql) const;
  /// Ends the session from a second connection. It may be called on any thread, at any time.
  const std::function<void()>& killer() const { return kill_; }

 private:
  std::unique_ptr<sql::Connection> connection_;
  Flavor flavor_ = Flavor::mysql;
  size_t max_statement_bytes_ = 0;
  std::function<void()> kill_;
  mutable Wire wire_;
  mutable bool distrusts_collations_ = false;
};

/// Those of a `Client` that distrusts collations, for a session that Tufa does not hold.
std::string settings_in_one_statement(Flavor flavor);

SqlError server_error(int code, std::string_view message);

/// Runs a step that calls the connector, whose exceptions become Tufa's.
template <class Step>
auto with_connector(Step step) {
  try {
    return step();
  } catch (const sql::SQLException& error) {
    throw server_error(error.getErrorCode(), error.what());
  }
}

}  // namespace tufa::mysql
