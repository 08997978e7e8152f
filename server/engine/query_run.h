#pragma once

#include "adapters/query_reader.h"
#include "conventions/enumerable/execution.h"
#include "server/engine/session.h"
#include "server/engine/table_finder.h"

namespace tufa {

/// One SELECT, from its syntax to its last row. It owns the algebra, the plan and the run's state.
class QueryRun final : public Stream {
 public:
  QueryRun(std::shared_ptr<Engine> engine, Settings settings, std::span<const View> temporary_views,
           Cancellation cancellation, uint64_t id);

  uint64_t id() const { return id_; }
  /// `explain` says what to keep for `explanation`, if anything.
  void plan(const QueryMaker& make, const ExplainStatement* explain);
  std::vector<ResultColumn> columns() const;
  /// With ANALYZE, it runs the query to its end first.
  std::vector<std::string> explanation(const ExplainStatement& statement);
  Traffic traffic() const { return reader_.report(nullptr).traffic.value_or(Traffic()); }

  /// Goes as far as the first rows, so that a stale plan shows before anything has been sent to the client.
  void start();
  std::optional<Batch> next() override;

  /// Whether the error may come of a catalog that is out of date. If so, the catalog is read afresh next time.
  bool blames_catalog(const SqlError& error) const;

 private:
  Remarks remarks_on(Rel rel, const Estimate& estimate, const ExplainStatement& statement);
  std::string obstacle_to(Rel rel, const Estimate& estimate);

  const uint64_t id_;
  const Cancellation::Clock::time_point began_ = Cancellation::Clock::now();
  std::shared_ptr<Engine> engine_;
  Settings settings_;
  Cancellation cancellation_;
  TableFinder tables_;
  Builder builder_;
  std::optional<Query> query_;
  std::optional<Plan> plan_;
  std::vector<std::string> memo_;
  std::vector<std::string> trace_;
  QueryReader reader_;
  Execution execution_;
  StreamPtr rows_;
  std::optional<Batch> first_batch_;
};

}  // namespace tufa
