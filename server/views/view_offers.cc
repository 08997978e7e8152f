#include "server/views/view_offers.h"

#include "optimizer/optimizer.h"

namespace tufa {
namespace {

bool reads(const Materialization& part, const Table& table) {
  return std::ranges::any_of(part.definition.scans(),
                             [&](const Scan& scan) { return is_same_table(*scan.table, table); });
}

bool may_read(const Grants& grants, const Scan& scan, const Columns& columns) {
  const Table& table = *scan.table;
  if (!grants.has_table(table.source, table.schema, table.name)) return false;
  const TablePtr granted = grants.narrowed(table.schema, scan.table);
  return std::ranges::all_of(scan.outputs, [&](ColumnId output) {
    return std::ranges::count(granted->columns, columns[output].origin->name, &TableColumn::name) > 0;
  });
}

}  // namespace

bool ViewsOfPlan::is_current() const {
  return std::ranges::all_of(generations, [](const auto& seen) { return seen.first->generation() == seen.second; });
}

bool ViewsOfPlan::reads_a_table_of(std::string_view source) const {
  return std::ranges::any_of(uses,
                             [&](const Use& use) { return use.filling->is_outside() && use.table->source == source; });
}

TablesBySource ViewsOfPlan::tables_to_check(TablesBySource named, const Plan& plan) const {
  if (uses.empty()) return named;
  const std::vector<TablePtr> scanned = tables_in(plan);
  auto is_in_a_view = [&](const TablePtr& table) {
    return std::ranges::any_of(uses, [&](const Use& use) { return reads(*use.part, *table); });
  };
  std::erase_if(named, [&](const auto& entry) {
    return std::ranges::count(scanned, entry.first, &Table::source) == 0 &&
           std::ranges::all_of(entry.second, is_in_a_view);
  });
  for (const Use& use : uses) {
    if (use.filling->is_outside()) named[use.table->source].push_back(use.table);
  }
  return named;
}

ViewOffers::ViewOffers(const SessionView& session, TableFinder& finder) : session_(session), finder_(finder) {
  const Settings& settings = *session.settings;
  if (!settings.uses_views) return;
  for (const std::shared_ptr<MaterializedView>& view : session.setup->materialized_views()) {
    Offer& offer = offers_.emplace_back(Offer{view.get(), view->state(session.setup->sources())});
    offer.is_relevant = offer.state.filling == nullptr;  // Which tables it reads is not known yet.
    if (offer.is_relevant) continue;
    const std::chrono::milliseconds most = view->config().max_staleness;
    offer.good_until = offer.state.filling->began + std::min(most, settings.max_staleness.value_or(most));
  }
}

// In another time zone, the view's query may have other rows.
const View* ViewOffers::find_view(const TableName& name) {
  const View* view = finder_.find_view(name);
  for (Offer& offer : offers_) {
    if (view == nullptr || view->name != offer.view->config().name || !finder_.is_configured(view)) continue;
    offer.is_relevant = true;
    if (offer.is_fresh() && offer.state.filling->parts[0].definition.has_style(session_.settings->style))
      just_named_ = offer.state.filling->as_named;
  }
  return just_named_ != nullptr ? nullptr : view;
}

TablePtr ViewOffers::find_table(const TableName& name) {
  return just_named_ != nullptr ? std::exchange(just_named_, nullptr) : finder_.find_table(name);
}

// A rewriting gives the rows that the query would. But EXPLAIN would tell of the view's other tables and columns,
// unless it is refused anyway, and nothing checks that an outside table holds only what it is said to.
bool ViewOffers::is_granted(const Filling& filling) const {
  const Grants& grants = session_.rights.grants();
  const Materialization& part = filling.parts[0];
  if (grants.is_everything()) return true;
  if (filling.is_outside() && !grants.has_whole_table(part.table->source, part.table->schema, part.table->name))
    return false;
  return finder_.goes_past_grants() || std::ranges::all_of(part.definition.scans(), [&](const Scan& scan) {
           return may_read(grants, scan, part.definition.columns());
         });
}

std::vector<const Materialization*> ViewOffers::for_rewriting() {
  std::vector<const Materialization*> parts;
  const TablesBySource named = offers_.empty() ? TablesBySource() : finder_.found();
  for (Offer& offer : offers_) {
    const Filling* filling = offer.state.filling.get();
    const bool shares_a_table = filling != nullptr && std::ranges::any_of(named, [&](const auto& entry) {
                                  return std::ranges::any_of(entry.second, [&](const TablePtr& table) {
                                    return reads(filling->parts[0], *table);
                                  });
                                });
    offer.is_relevant |= shares_a_table;
    if (!shares_a_table || !offer.is_fresh() || !is_granted(*filling)) continue;
    for (const Materialization& part : filling->parts) parts.push_back(&part);
  }
  return parts;
}

ViewsOfPlan ViewOffers::used_by(const Plan& plan) const {
  ViewsOfPlan views;
  const std::vector<TablePtr> scanned = offers_.empty() ? std::vector<TablePtr>() : tables_in(plan);
  for (const auto& [view, state, good_until, is_relevant] : offers_) {
    if (is_relevant) views.generations.emplace_back(view, state.generation);
    if (state.filling == nullptr) continue;
    for (const Materialization& part : state.filling->parts) {
      for (const TablePtr& table : {part.table, state.filling->as_named}) {
        if (!contains(scanned, table)) continue;
        views.uses.push_back({view, state.filling, &part, table});
        views.good_until = std::min(views.good_until, good_until);
      }
    }
  }
  return views;
}

}  // namespace tufa
