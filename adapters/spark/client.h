#pragma once

#include "adapters/spark/settings.h"
#include "adapters/text_rows.h"

namespace spark::connect {
class Work;
}

namespace tufa::spark {

using Work = ::spark::connect::Work;

/// A connection to a Spark Connect server, and a session there that has the settings which the dialect relies on.
class Client {
 public:
  Client(const Settings& settings, std::string token);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  /// The rows that some work gives, as values of its first `columns`, which must outlive the stream. Destroying that
  /// before its end interrupts the work.
  StreamPtr run(Work&& work, std::span<const ColumnInfo> columns);
  StreamPtr run(const std::string& sql, std::span<const ColumnInfo> columns);
  void perform(Work&& work);
  /// All rows of its first columns, as text.
  TextRows query(const std::string& sql, std::span<const TypeId> types);

  /// A session remembers the files of each table that it has looked at, and so misses those that are written later.
  void renew_session();
  /// For the server's own list of work.
  void set_label(std::string label) { label_ = std::move(label); }
  /// From now on, errors do not quote it.
  void conceal(const std::string& secret);

  const Wire& wire() const { return wire_; }
  std::function<void()> interrupter() const;

 private:
  class Exchange;
  struct Line;
  class Call;

  void begin_session();

  const Settings& settings_;
  std::shared_ptr<Line> line_;
  std::string incarnation_;
  bool is_session_used_ = false;
  std::string label_;
  Wire wire_;
};

}  // namespace tufa::spark
