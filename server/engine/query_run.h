#pragma once

#include "adapters/query_reader.h"
#include "conventions/enumerable/execution.h"
#include "server/catalog/system_reader.h"
#include "server/engine/session.h"
#include "server/engine/statement_context.h"

namespace tufa {

/// One SELECT, from its syntax to its last row. It owns the algebra, the plan and the run's state.
class QueryRun final : public Stream {
 public:
  /// Plans the query, and starts it unless it is only to be explained. It does both again if the plan turns out stale.
  static std::unique_ptr<QueryRun> begin(SessionView session, const QueryMaker& make, const ExplainStatement* explain,
                                         const Cancellation& cancellation);
  QueryRun(const SessionView& session, const Cancellation& cancellation, uint64_t id);

  uint64_t id() const { return id_; }
  std::vector<ResultColumn> columns() const { return context_.tables.describe(*query_, builder_.columns()); }
  /// With ANALYZE, it runs the query to its end first.
  std::vector<std::string> explanation(const ExplainStatement& statement);
  /// All zeros if it would tell of rows that a view keeps from the user.
  Traffic traffic() const;

  std::optional<Batch> next() override;

 private:
  /// `explain` says what to keep for `explanation`, if anything.
  void plan(const QueryMaker& make, const ExplainStatement* explain);
  /// Goes as far as the first rows, so that a stale plan shows before anything has been sent to the client.
  void start();
  /// Throws in its place if a source's error could quote a row that a view keeps from the user.
  void withhold(const SqlError& error) const;
  Remarks remarks_on(Rel rel, const Estimate& estimate, const ExplainStatement& statement);
  std::string obstacle_to(Rel rel, const Estimate& estimate);

  const uint64_t id_;
  const Cancellation::Clock::time_point began_ = Cancellation::Clock::now();
  StatementContext context_;
  Engine& engine_;
  const Settings& settings_;
  Builder& builder_;
  std::optional<Query> query_;
  std::optional<Plan> plan_;
  std::vector<std::string> memo_;
  std::vector<std::string> trace_;
  QueryReader reader_;
  SystemReader system_reader_;
  Execution execution_;
  StreamPtr rows_;
  std::optional<Batch> first_batch_;
};

}  // namespace tufa
