#pragma once

#include "core/value.h"
#include "server/engine/engine.h"
#include "server/engine/result.h"
#include "server/engine/settings.h"
#include "server/engine/temporary_views.h"
#include "sql/binder.h"

namespace tufa {

class QueryRun;

/// Makes a query with no SQL. It is called again if a table turns out to have changed.
using QueryMaker = std::function<Query(Builder&, Catalog&)>;

/// One client's conversation with the engine, whichever protocol carries it. One thread uses it at a time, and its
/// calls block. Destroying a result stops its query.
class Session {
 public:
  explicit Session(std::shared_ptr<Engine> engine);

  const Settings& settings() const { return settings_; }
  const std::vector<View>& temporary_views() const { return views_.all(); }
  /// Sets what RESET goes back to as well.
  void set_initial(std::string_view name, std::string_view value);

  Result execute(const Statement& statement, std::span<const Value> parameters, const Cancellation& cancellation);
  Result execute(const QueryMaker& make, const Cancellation& cancellation = {});
  /// Runs all but the last statement of the text, which may not give rows, and returns the last.
  Statement prepare(std::string_view sql);

  struct Explanation {
    std::vector<std::string> lines;
    std::vector<ResultColumn> columns;
  };
  Explanation explain(const ExplainStatement& statement, std::span<const Value> parameters,
                      const Cancellation& cancellation);

  Explanation explain(const QueryMaker& make, const ExplainOptions& options = {});

 private:
  /// Plans the query, and starts it unless it is only to be explained.
  std::unique_ptr<QueryRun> begin(const QueryMaker& make, const ExplainStatement* explain, Cancellation cancellation);
  /// Throws unless the rules that the settings turn off all exist.
  void check_rule_names(const Settings& settings) const;
  Result set(const SetStatement& statement);
  Result show(const std::string& name) const;

  std::shared_ptr<Engine> engine_;
  Settings initial_;
  Settings settings_;
  TemporaryViews views_;
};

/// The exception being handled, fit to send to a client. One that an operator should know of is logged too.
SqlError reported_error();
/// The character of `sql` that the error points at, counted from 1, or 0.
size_t position_in(std::string_view sql, const SqlError& error);

}  // namespace tufa
