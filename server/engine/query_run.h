#pragma once

#include "adapters/query_reader.h"
#include "conventions/enumerable/execution.h"
#include "server/catalog/system_reader.h"
#include "server/engine/plan_reuse.h"

namespace tufa {

/// One run of a SELECT, from finding its plan to its last row.
class QueryRun final : public Stream {
 public:
  /// These two plan the query, and start it unless it is only to be explained. They do both again if the plan turns out
  /// stale. Only the second uses the plan cache. `sql` is for the history.
  static std::unique_ptr<QueryRun> begin(const SessionView& session, const QueryMaker& make, StatementText sql,
                                         const ExplainStatement* explain, const Cancellation& cancellation);
  static std::unique_ptr<QueryRun> begin(const SessionView& session, const SqlQuery& query,
                                         const Cancellation& cancellation);
  QueryRun(const SessionView& session, const Cancellation& cancellation, std::shared_ptr<TrackedQuery> tracked);

  uint64_t id() const { return tracked_->id(); }
  bool is_stream() const { return planned_->query.is_stream; }
  const std::vector<ResultColumn>& columns() const { return planned_->columns; }
  /// With ANALYZE, it runs the query to its end first.
  std::vector<std::string> explanation(const ExplainStatement& statement);
  /// With no names, if those could tell of what a view keeps from the user.
  std::vector<ViewUse> views() const;
  /// All zeros if it would tell of rows that a view keeps from the user.
  Traffic traffic() const;

  std::optional<Batch> next() override;

 private:
  static std::unique_ptr<QueryRun> try_until_fresh(SessionView session, StatementText sql,
                                                   const Cancellation& cancellation,
                                                   const std::function<void(QueryRun&)>& attempt);
  void adopt(std::shared_ptr<const PlannedQuery> planned, bool is_reused);
  /// Goes as far as the first rows, so that a stale plan shows before anything has been sent to the client.
  void start(std::vector<Value> arguments);
  StreamPtr open_only_read(std::vector<Value> arguments);
  /// Null if no others would help.
  std::shared_ptr<const Settings> settings_for_another_try(const SqlError& error) const;
  bool blames_catalog(const SqlError& error) const;
  /// Throws in its place if a source's error could quote a row that a view keeps from the user.
  void withhold(const SqlError& error) const;
  Remarks remarks_on(Rel rel, const Estimate& estimate, const ExplainStatement& statement);
  std::string obstacle_to(Rel rel, const Estimate& estimate);

  const std::shared_ptr<TrackedQuery> tracked_;
  const Cancellation::Clock::time_point began_ = Cancellation::Clock::now();
  SystemCatalog system_;
  TableFinder finder_;
  const Setup& setup_;
  const Settings& settings_;
  std::shared_ptr<const PlannedQuery> planned_;
  Builder* own_builder_ = nullptr;  // That of a plan that is not shared, which an explanation may add to.
  QueryReader reader_;
  SystemReader system_reader_;
  std::optional<Execution> execution_;
  StreamPtr rows_;
  std::optional<Batch> first_batch_;
};

}  // namespace tufa
