#pragma once

#include "server/engine/table_finder.h"

namespace tufa {

/// What a plan has to do with materialized views.
struct ViewsOfPlan {
  struct Use {
    MaterializedView* view;
    std::shared_ptr<const Filling> filling;
    const Materialization* part;
    TablePtr table;
  };

  /// Whether a new plan would be offered the same.
  bool is_current() const;
  bool reads_a_table_of(std::string_view source) const;
  /// Of those that the query names, the ones whose versions matter to the plan, and the tables that hold views.
  TablesBySource tables_to_check(TablesBySource named, const Plan& plan) const;

  std::vector<Use> uses;
  std::vector<std::pair<const MaterializedView*, uint64_t>> generations;  // Of those that it could have used.
  Source::Expiry good_until = Source::Expiry::max();
};

/// The materialized views that one statement may use: those that are fresh enough, and that its user may read. As a
/// catalog, it gives the rows of such a view for its name.
class ViewOffers final : public Catalog {
 public:
  ViewOffers(const SessionView& session, TableFinder& finder);

  TablePtr find_table(const TableName& name) override;
  const View* find_view(const TableName& name) override;
  bool is_opaque(const View& view) const override { return finder_.is_opaque(view); }

  /// For a statement that has been bound.
  std::vector<const Materialization*> for_rewriting();
  ViewsOfPlan used_by(const Plan& plan) const;

 private:
  struct Offer {
    MaterializedView* view;
    MaterializedView::State state;
    Source::Expiry good_until;
    bool is_relevant = false;

    bool is_fresh() const { return state.filling != nullptr && Cancellation::Clock::now() < good_until; }
  };

  bool is_granted(const Filling& filling) const;

  const SessionView& session_;
  TableFinder& finder_;
  std::vector<Offer> offers_;
  TablePtr just_named_;  // What `find_view` has left for `find_table`.
};

}  // namespace tufa
