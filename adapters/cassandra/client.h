#pragma once

#include "adapters/adapter.h"
#include "adapters/cassandra/line.h"
#include "adapters/cassandra/types.h"
#include "adapters/text_rows.h"

// Version 4 of Cassandra's native protocol, as far as reading needs it.

namespace tufa::cassandra {

enum class Consistency : uint16_t { one = 1, two, three, quorum, all, local_quorum, local_one = 10 };

struct Login {
  std::string user;
  std::string password;
};

struct ResultColumn {
  std::string name;
  CqlType type;
};

struct Page {
  std::vector<ResultColumn> columns;
  size_t rows = 0;
  std::string cells;
  std::optional<std::string> next;  // What asks for the page after it. A short page is not always the last.
};

class Client {
 public:
  /// Throws SQLSTATE 28P01 if the login is refused.
  Client(const Host& host, const ClientTls& tls, const Login& login);

  Page fetch(std::string_view cql, Consistency consistency, int32_t most_rows, const std::optional<std::string>& place);
  /// All the rows, from one replica, with NULL as empty text.
  TextRows query(std::string_view cql);
  /// Without running it.
  std::vector<ResultColumn> describe(std::string_view cql);

  const Wire& wire() const { return wire_; }
  std::function<void()> interrupter() const { return line_.interrupter(); }

 private:
  enum class Opcode : uint8_t;
  struct Reply {
    Opcode opcode;
    std::string body;
  };

  /// Throws if the reply is an error.
  Reply ask(Opcode opcode, std::string_view body);
  void log_in(const Login& login);

  Line line_;
  Wire wire_;
};

}  // namespace tufa::cassandra
