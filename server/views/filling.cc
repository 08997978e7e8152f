#include "server/views/refresh_session.h"

namespace tufa {
namespace {

/// Which joins are worth checking for being lossless. One that drops many rows would cost far more as a left join.
class LikelyReferences {
 public:
  explicit LikelyReferences(const RefreshSession& session) : session_(session) {}

  bool has(const Reference& reference) {
    if (session_.config().has_lossless_joins) return true;
    const Table& target = reference.target;
    if (reference.from == nullptr || reference.from->source != target.source) return false;
    for (const ListedTable& table : listing_of(target.source)) {
      if (table.name != reference.from->name) continue;
      return std::ranges::any_of(table.foreign_keys, [&](const ListedForeignKey& key) {
        return key.target == target.name && std::ranges::is_permutation(key.columns, reference.columns);
      });
    }
    return false;
  }

 private:
  const Listing& listing_of(const std::string& source) {
    std::shared_ptr<const Listing>& known = listings_[source];
    if (known != nullptr) return *known;
    Lister& lister = session_.setup().source(source).lister();
    lister.refresh();
    known = lister.await(session_.cancellation()).tables;
    return *(known != nullptr ? known : known = std::make_shared<Listing>());
  }

  const RefreshSession& session_;
  std::map<std::string, std::shared_ptr<const Listing>> listings_;
};

Filling fill_memory(RefreshSession& session) {
  LikelyReferences likely(session);
  size_t named_columns = 0;
  size_t plain_columns = 0;
  auto make = [&](Builder& b, Catalog& catalog) {
    Query query = session.bind_own_query(b, catalog);
    named_columns = query.outputs.size();
    // A query that ends as the view's does needs them, to put the rows in order again.
    for (ColumnId key : (columns_of(query.order) - ColumnSet(query.outputs)).list()) {
      query.outputs.push_back(key);
      query.names.push_back(b.columns()[key].name);
    }
    plain_columns = query.outputs.size();
    return session.loosened(b, query, [&](const Reference& reference) { return likely.has(reference); });
  };
  const auto [defined, rows] = session.define_and_hold(make, false);
  const std::string& name = session.config().name;
  const TablePtr table = session.table_for(name, defined.builder->columns(), defined.query, rows);
  const auto places = places_in(*rows, table->columns.size(), plain_columns);
  Filling filling = session.finish({{{name, "", {defined.builder, defined.query}, table, places}}, {rows}});
  const bool has_orphans =
      std::ranges::any_of(std::span(places).subspan(plain_columns), &std::optional<size_t>::has_value);
  // A filter on the view's text would have gone to such a source, and by its collations.
  auto has_own_comparisons = [](const std::shared_ptr<Source>& source) {
    return source->config().compares_text_natively;
  };
  if (has_orphans || std::ranges::any_of(filling.sources, has_own_comparisons)) return filling;
  const auto as_named = std::make_shared<Table>(*table);
  as_named->columns.resize(named_columns);
  filling.as_named = as_named;
  return filling;
}

template <class Work>
auto in_a_session(const std::shared_ptr<Engine>& engine, const MaterializedConfig& config,
                  const Cancellation& cancellation, Work work) try {
  RefreshSession session(engine, config, cancellation);
  return work(session);
} catch (SqlError& error) {
  error.offset.reset();  // It was in the config's text.
  throw;
}

void check_memory(RefreshSession& session) {
  session.define([&](Builder& b, Catalog& catalog) { return session.bind_own_query(b, catalog); });
}

}  // namespace

Filling fill(const std::shared_ptr<Engine>& engine, const MaterializedConfig& config,
             const Cancellation& cancellation) {
  return in_a_session(engine, config, cancellation,
                      config.lattice         ? fill_lattice
                      : config.table.empty() ? fill_memory
                                             : find_outside_table);
}

void check_can_fill(const std::shared_ptr<Engine>& engine, const MaterializedConfig& config,
                    const Cancellation& cancellation) {
  if (config.table.empty())
    return in_a_session(engine, config, cancellation, config.lattice ? check_lattice : check_memory);
  fill(engine, config, cancellation);
}

}  // namespace tufa
