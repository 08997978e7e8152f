#pragma once

#include <map>

#include "adapters/postgres/client.h"

namespace tufa::postgres {

/// The statements that one connection keeps prepared.
///
/// Asking for the tables' versions would cost more than such a statement does, so each has a witness, which goes with
/// it in one round trip: a prepared statement that names the tables and selects the literal 'now'. Postgres reads a
/// literal when it analyses a statement, and analyses it again after any change to a table in it. So as long as the
/// witness gives the same instant, the versions that were checked after that instant still hold.
class Habits {
 public:
  struct Habit {
    std::string statement;  // The names that the two are prepared under.
    std::string witness;
    std::vector<TablePtr> tables;
    std::string instant;
  };

  void learn(const Client& client, const ReadRequest& request, const std::vector<TablePtr>& tables);
  /// `connection` is the client's own, which is asked for the versions if the witness tells of a change.
  Connection::Attempt attempt(const Client& client, const ReadRequest& request, Connection& connection);

 private:
  std::map<uint64_t, Habit> known_;
};

}  // namespace tufa::postgres
