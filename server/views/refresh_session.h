#pragma once

#include "optimizer/views/optional_joins.h"
#include "server/engine/session.h"
#include "server/views/filling.h"

namespace tufa {

/// The session in which one refresh runs its queries. They read no materialized view, whose age would add to theirs.
class RefreshSession {
 public:
  RefreshSession(const std::shared_ptr<Engine>& engine, const MaterializedConfig& config, Cancellation cancellation);

  const MaterializedConfig& config() const { return config_; }
  const Setup& setup() const { return *view_.setup; }
  const Cancellation& cancellation() const { return cancellation_; }

  /// A view's query, in comparable form and in a builder of its own.
  struct Defined {
    std::shared_ptr<Builder> builder;
    Query query;
    bool looks_at_the_time;
  };
  Defined define(const QueryMaker& make);
  TablePtr find_table(const TableName& name);

  /// The rows of a query. Unless they may spill, it throws as soon as there is no room for them in memory.
  std::shared_ptr<const BatchStore> hold(const QueryMaker& make, bool may_spill);
  /// The same, with the very query that has given them.
  std::pair<Defined, std::shared_ptr<const BatchStore>> define_and_hold(const QueryMaker& make, bool may_spill);
  /// For rows whose columns are the outputs of `query`.
  std::shared_ptr<Table> table_for(std::string name, const Columns& columns, const Query& query,
                                   const std::shared_ptr<const BatchStore>& rows) const;

  /// In comparable form.
  Query bind(Builder& b, Catalog& catalog, const std::string& sql) const;
  /// That of the config, which has to have one.
  Query bind_own_query(Builder& b, Catalog& catalog) const;
  /// See `with_optional_joins`.
  Query loosened(Builder& b, const Query& query, const std::function<bool(const Reference&)>& wanted);

  /// With its time, its sources and its names.
  Filling finish(Filling filling) const;

 private:
  Defined define(const QueryMaker& make, Catalog& catalog) const;

  const Cancellation::Clock::time_point began_ = Cancellation::Clock::now();
  const MaterializedConfig& config_;
  const Cancellation cancellation_;
  const std::string title_;
  Session session_;
  const SessionView view_;
  std::set<std::string> names_;
  bool may_loosen_ = true;
  bool has_loosened_ = false;
};

/// For each of the last columns of the rows, which say whether a join has found a row: its position, or nothing if it
/// always has. The first `plain_columns` are in their own places.
std::vector<std::optional<size_t>> places_in(const BatchStore& rows, size_t columns, size_t plain_columns);

Filling fill_lattice(RefreshSession& session);
void check_lattice(RefreshSession& session);
Filling find_outside_table(RefreshSession& session);

}  // namespace tufa
