#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "adapters/listing.h"
#include "adapters/option.h"
#include "conventions/source_convention.h"

// What a kind of source has to provide. Only a schema and a scan are compulsory.

namespace tufa {

class Dialect;
class Subscription;
struct StreamRequest;

struct SourceConfig {
  /// What `password_file` holds now, if there is one. Throws SQLSTATE 08001 if it cannot be read.
  std::optional<std::string> password() const;
  /// `jdbc_url`, or else the one that follows from `url`. Throws if there is neither.
  std::string jdbc_url_or(const std::optional<std::string>& derived) const;
  bool operator==(const SourceConfig&) const = default;

  std::string name;
  std::string adapter;
  std::string url;
  size_t max_connections = 8;
  std::chrono::milliseconds catalog_ttl = std::chrono::minutes(1);
  Option options;                        // The keys that only this adapter has.
  std::filesystem::path base_directory;  // Where relative paths start.
  bool compares_text_natively = false;
  std::filesystem::path password_file;
  size_t max_waiting = 1000;  // Queries, for a connection.
  std::chrono::milliseconds wait_timeout = std::chrono::seconds(30);
  std::vector<std::string> share_login_with;  // The clusters that may read it for themselves.
  std::string jdbc_url;                       // Where they reach it.
};

/// What has passed between Tufa and a server.
struct Wire {
  size_t bytes = 0;  // Of rows, as the protocol frames them.
  size_t round_trips = 0;
  size_t malformed = 0;  // Messages that have been left out, as the config allows.
};

/// With its columns and its primary key.
ListedTable listed(const Table& table);

/// One thread uses a connection at a time, and its calls may block. After any of them throws it is closed.
///
/// Errors need not name the source. Their SQLSTATE is 08006 for a lost connection, HV021 for a table that is no longer
/// as it was described, the source's own for its data errors (classes 21 and 22), and otherwise HV000.
class Connection {
 public:
  virtual ~Connection() = default;

  /// For people to read, such as "PostgreSQL 15.4".
  virtual std::string server_version() { return ""; }
  virtual std::vector<std::string> schema_names() { return {}; }
  /// An empty `schema` is the source's own.
  virtual std::vector<std::string> table_names(const std::string& schema) = 0;
  /// Those of its own schema that it lists, but of which Tufa may read no column.
  virtual std::vector<std::string> forbidden_tables() { return {}; }
  /// Fills in what it knows of a table whose names are set. It may set the table's schema and convention too.
  virtual void describe(Table& table) = 0;
  /// For each table, a text that changes whenever anything does that a plan may rely on: a column's type, collation
  /// or NOT NULL, or a unique key. It is asked before each query reads, so it should be quick.
  virtual std::vector<std::string> versions(std::span<const TablePtr> tables) { return {tables.size(), ""}; }
  /// Throws SQLSTATE HV021 unless each is as it was described.
  void check_versions(std::span<const TablePtr> tables);
  /// All tables of the source's own schema. As it stands it describes each, so a remote source should do better.
  virtual Listing list();
  /// The query of one of the source's own materialized views, in PostgreSQL's SQL, with its schema before each table.
  /// Throws unless the table is one, and the query has the meaning there that it has in Tufa, but for collations.
  virtual std::string materialized_query(const Table& table);
  /// The stream ends only with proof that it is complete. It is destroyed before the next call and before `request`.
  virtual StreamPtr read(const ReadRequest& request) = 0;

  // These two are for a request that is a habit, so that it can cost one round trip and no second thread.

  /// Readies the connection for `try_habit`. The versions of `tables` are checked right after.
  virtual void learn_habit(const ReadRequest& /*request*/, const std::vector<TablePtr>& /*tables*/) {}
  struct Attempt {
    StreamPtr rows;            // As `check_versions` and then `read` would give. Null if it has not been tried.
    bool has_arrived = false;  // Pulling all the rows will not block.
  };
  /// Runs on the query's own thread, so it waits for a few milliseconds at most. It leaves errors to the stream.
  virtual Attempt try_habit(const ReadRequest& /*request*/) { return {}; }

  /// So far, on this connection.
  virtual Wire wire() const { return {}; }

  /// The reads between these two see the same data.
  virtual void begin_snapshot() {}
  virtual void end_snapshot() {}
  /// Stops a call that is running. It is called on another thread, maybe after the connection is gone, and must not
  /// throw. The connection is not used again.
  virtual std::function<void()> interrupter() {
    return [] {};
  }
  /// For a source with a JDBC endpoint: ends the other sessions whose statements have the label. Returns how many.
  virtual size_t stop_statements(const std::string& /*label*/) { return 0; }
};

/// One configured source. Making it must not connect, since a source that is down must not stop the server.
class Adapter {
 public:
  virtual ~Adapter() = default;

  virtual const SourceConvention& convention() const = 0;
  /// What `Connection::schema_names` calls the source's own schema, if it lists any.
  virtual std::string own_schema() const { return ""; }
  /// Throws SQLSTATE 28P01 if the password is refused, and otherwise 08001. The connection does not outlive the
  /// adapter.
  virtual std::unique_ptr<Connection> connect() const = 0;
  /// Null unless its config has `share_login_with`, and a cluster can read it.
  virtual const JdbcEndpoint* jdbc_endpoint() const { return nullptr; }
  /// For a table that is `streaming`. It must not block. See conventions/streams/subscription.h, which is experimental.
  virtual std::shared_ptr<Subscription> subscribe(const StreamRequest& /*request*/) const { return nullptr; }
};

struct AdapterKind {
  std::string name;
  std::string description;
  std::vector<std::string> url_schemes;
  std::vector<std::string> options;
  /// Throws if the URL or an option is malformed, without quoting the URL: it may hold a password.
  std::function<std::unique_ptr<Adapter>(const SourceConfig&)> make;
  std::map<std::string, const Dialect*> dialects;  // By the names that `tufa translate` takes.
  std::string advice;                              // What `tufa check` says to look at, if it cannot connect.
};

}  // namespace tufa
