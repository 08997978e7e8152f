#pragma once

#include "core/value.h"
#include "server/engine/engine.h"
#include "server/engine/result.h"
#include "server/engine/settings.h"
#include "sql/statement.h"

namespace tufa {

class QueryRun;

/// One client's conversation with the engine, whichever protocol carries it. One thread uses it at a time, and its
/// calls block. Destroying a result stops its query.
class Session {
 public:
  explicit Session(std::shared_ptr<Engine> engine);

  const Settings& settings() const { return settings_; }
  /// Sets what RESET goes back to as well.
  void set_initial(std::string_view name, std::string_view value);

  Result execute(const Statement& statement, std::span<const Value> parameters, const Cancellation& cancellation);
  /// Runs the SET statements that the text starts with, and returns the one statement that follows them.
  Statement prepare(std::string_view sql);

  struct Plan {
    std::vector<std::string> lines;
    std::vector<ResultColumn> columns;
  };
  Plan explain(const SelectStatement& select, std::span<const Value> parameters, const Cancellation& cancellation);

 private:
  enum class Goal : uint8_t { plan, first_rows };
  std::unique_ptr<QueryRun> run_until(Goal goal, const SelectStatement& select, std::span<const Value> parameters,
                                      Cancellation cancellation);
  Result set(const SetStatement& statement);
  Result show(const std::string& name) const;

  std::shared_ptr<Engine> engine_;
  Settings initial_;
  Settings settings_;
};

/// The exception being handled, fit to send to a client. One that an operator should know of is logged too.
SqlError reported_error();
/// The character of `sql` that the error points at, counted from 1, or 0.
size_t position_in(std::string_view sql, const SqlError& error);

}  // namespace tufa
