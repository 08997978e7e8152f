#pragma once

#include <libpq-fe.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "adapters/adapter.h"
#include "core/error.h"

namespace tufa::postgres {

struct FreeResult {
  void operator()(PGresult* result) const { PQclear(result); }
};
using Result = std::unique_ptr<PGresult, FreeResult>;

/// Statements that give one transaction the settings of a `Client`.
std::string local_settings();

/// A libpq connection whose session reads and writes values as Tufa expects.
class Client {
 public:
  /// `password` goes before the URL's own.
  Client(const std::string& url, const std::optional<std::string>& password);

  PGconn* handle() const { return connection_.get(); }
  bool is_utf8() const;
  bool is_pooled() const { return is_pooled_; }
  /// Whoever uses the handle adds to this.
  Wire& wire() const { return wire_; }
  void execute(const char* sql) const;
  void prepare(const std::string& name, const std::string& sql, const std::vector<::Oid>& types = {}) const;
  /// Begins a read-only transaction with one snapshot.
  void begin() const;
  /// Behind a pooler, each statement needs a transaction that has the settings. Returns whether it has begun one.
  bool begin_if_pooled() const;
  void commit() const { execute("COMMIT"); }
  /// All rows as text, with NULL as the empty string.
  std::vector<std::vector<std::string>> query(const char* sql, const std::vector<std::string>& parameters = {}) const;
  /// The same, but it is planned only once on this connection, under that name.
  std::vector<std::vector<std::string>> query_often(const char* name, const char* sql,
                                                    const std::vector<std::string>& parameters) const;
  /// Asks the server to stop the running statement. It may be called on any thread, at any time.
  const std::function<void()>& canceller() const { return cancel_; }

  /// What went wrong, by a failed result or else by the connection.
  SqlError error(const PGresult* result = nullptr) const;

 private:
  std::vector<std::vector<std::string>> rows_of(const Result& result) const;

  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_;
  std::function<void()> cancel_;
  bool is_pooled_ = false;
  mutable std::vector<std::string> prepared_;
  mutable Wire wire_;
};

}  // namespace tufa::postgres
