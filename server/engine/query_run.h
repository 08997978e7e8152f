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
           Cancellation cancellation);

  /// `explain` says what to keep for `explanation`, if anything.
  void plan(const QueryMaker& make, const ExplainStatement* explain);
  std::vector<ResultColumn> columns() const;
  const std::vector<std::string>& explanation() const { return explanation_; }

  /// Goes as far as the first rows, so that a stale plan shows before anything has been sent to the client.
  void start();
  std::optional<Batch> next() override;

  /// Whether the error may come of a catalog that is out of date. If so, the catalog is read afresh next time.
  bool blames_catalog(const SqlError& error) const;

 private:
  std::shared_ptr<Engine> engine_;
  Settings settings_;
  Cancellation cancellation_;
  TableFinder tables_;
  Builder builder_;
  std::optional<Query> query_;
  std::optional<Plan> plan_;
  std::vector<std::string> explanation_;
  QueryReader reader_;
  Execution execution_;
  StreamPtr rows_;
  std::optional<Batch> first_batch_;
};

}  // namespace tufa
