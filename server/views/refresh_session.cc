#include "server/views/refresh_session.h"

#include "conventions/enumerable/held_rows.h"
#include "conventions/enumerable/row_buffer.h"
#include "core/polling.h"
#include "core/types/text.h"
#include "server/catalog/system_tables.h"
#include "server/engine/query_run.h"

namespace tufa {
namespace {

/// Gives the same table whenever it is asked for one, though its source's catalog may be read again meanwhile. It notes
/// the names.
class SteadyCatalog final : public Catalog {
 public:
  SteadyCatalog(Catalog& catalog, std::set<std::string>& names) : catalog_(catalog), names_(names) {}

  const View* find_view(const TableName& name) override {
    names_.insert(to_lower(name.table.text));
    return catalog_.find_view(name);
  }
  TablePtr find_table(const TableName& name) override {
    const TablePtr table = catalog_.find_table(name);
    if (table->convention == &system_convention())
      throw SqlError(sqlstate::feature_not_supported, "the rows of {}.{} differ by session", table->source,
                     table->name);
    const auto seen = std::ranges::find_if(seen_, [&](const TablePtr& each) { return is_same_table(*each, *table); });
    return seen != seen_.end() ? *seen : seen_.emplace_back(table);
  }

 private:
  Catalog& catalog_;
  std::set<std::string>& names_;
  std::vector<TablePtr> seen_;
};

struct OwnBuilder {
  explicit OwnBuilder(const Environment& environment)
      : builder(environment.noting_use_of_occasion(looks_at_the_time)) {}

  bool looks_at_the_time = false;
  Builder builder;
};

SessionView first_view_of(Session& session, const MaterializedConfig& config) {
  session.set_initial("tufa.materialized_views", "off");
  session.set_initial("application_name", "tufa refresh");
  if (!config.time_zone.empty()) session.set_initial("TimeZone", config.time_zone);
  return session.view();
}

void check_is_repeatable(const Query& query) {
  if (Dependencies::of(query.rel).is_volatile)
    throw SqlError(sqlstate::feature_not_supported, "its query calls a volatile function, such as random()");
  bool reads_a_table = false;
  for_each_operator(query.rel, [&](Rel rel) { reads_a_table |= rel.is<Scan>(); });
  if (!reads_a_table) throw SqlError(sqlstate::invalid_object_definition, "its query reads no table");
}

/// In full batches, since a filter may leave few rows in each.
std::shared_ptr<const BatchStore> hold_all(Stream& stream, std::span<const TypeId> types,
                                           const std::shared_ptr<MemoryPool>& memory, bool may_spill) {
  const auto rows = std::make_shared<BatchStore>(memory, "a materialized view");
  RowBuffer buffer(types);
  auto flush = [&] {
    if (buffer.size() > 0) rows->push_back(buffer.select(Selection::range(0, buffer.size())));
    buffer = RowBuffer(types);
    if (may_spill || !rows->has_spilled()) return;
    throw SqlError(sqlstate::out_of_memory, "its rows do not fit in memory")
        .with_hint(
            "A view may take half of memory_limit, and all together three quarters. That counts the rows that a "
            "refresh replaces.");
  };
  while (const std::optional<Batch> batch = stream.next()) {
    if (buffer.size() + batch->rows > max_batch_rows) flush();
    buffer.append(*batch);
  }
  flush();
  return rows;
}

}  // namespace

RefreshSession::RefreshSession(const std::shared_ptr<Engine>& engine, const MaterializedConfig& config,
                               Cancellation cancellation)
    : config_(config),
      cancellation_(std::move(cancellation)),
      title_("REFRESH MATERIALIZED VIEW " + quote_name(config.name)),
      session_(engine),
      view_(first_view_of(session_, config)) {
  session_.backend().begin(title_, cancellation_);
}

// Without the functions of a session, such as current_user, whose values would be the refresh's and not the reader's.
RefreshSession::Defined RefreshSession::define(const QueryMaker& make, Catalog& catalog) const {
  const PollingScope polling(cancellation_);
  const auto own = std::make_shared<OwnBuilder>(
      Environment(view_.settings->style, {view_.transaction_start, view_.statement_start}));
  try {
    Query query = make(own->builder, catalog);
    Defined defined{{own, &own->builder}, std::move(query), own->looks_at_the_time};
    check_is_repeatable(defined.query);
    return defined;
  } catch (SqlError& error) {
    if (error.state == sqlstate::undefined_function && error.hint.empty())
      error.hint = "Functions of the session, such as current_user, cannot be used here.";
    throw;
  }
}

RefreshSession::Defined RefreshSession::define(const QueryMaker& make) {
  TableFinder finder(view_, cancellation_);
  SteadyCatalog catalog(finder, names_);
  return define(make, catalog);
}

TablePtr RefreshSession::find_table(const TableName& name) {
  TableFinder finder(view_, cancellation_);
  TablePtr table = SteadyCatalog(finder, names_).find_table(name);
  try {
    setup().source(table->source).check_versions({table}, cancellation_);
    return table;
  } catch (const SqlError& error) {
    if (!finder.blames_catalog(error)) throw;
    return finder.find_table(name);
  }
}

std::shared_ptr<const BatchStore> RefreshSession::hold(const QueryMaker& make, bool may_spill) {
  std::unique_ptr<QueryRun> run;
  try {
    run = QueryRun::begin(view_, make, {nullptr, title_}, nullptr, cancellation_);
    const auto types = map_to_vector(run->columns(), [](const ResultColumn& column) { return column.type.id; });
    return hold_all(*run, types, view_.engine.memory(), may_spill);
  } catch (const std::exception&) {
    if (const auto& query = session_.backend().followed()) query->fail(current_error());
    throw;
  }
}

std::pair<RefreshSession::Defined, std::shared_ptr<const BatchStore>> RefreshSession::define_and_hold(
    const QueryMaker& make, bool may_spill) {
  std::optional<Defined> defined;
  auto make_twice = [&](Builder& b, Catalog& tables) {
    SteadyCatalog catalog(tables, names_);
    defined = define(make, catalog);
    return make(b, catalog);
  };
  try {
    std::shared_ptr<const BatchStore> rows = hold(make_twice, may_spill);
    return {std::move(*defined), std::move(rows)};
  } catch (const SqlError& error) {
    // It may be of a row that an inner join would have dropped.
    if (error.state.error_class() != sqlstate::data_exception.error_class() || !std::exchange(has_loosened_, false))
      throw;
    may_loosen_ = false;
    return define_and_hold(make, may_spill);
  }
}

std::shared_ptr<Table> RefreshSession::table_for(std::string name, const Columns& columns, const Query& query,
                                                 const std::shared_ptr<const BatchStore>& rows) const {
  auto table = std::make_shared<Table>(Table{.source = setup().views_schema(), .name = std::move(name), .rows = 0});
  for (size_t i = 0; i < rows->size(); ++i) *table->rows += static_cast<double>((*rows)[i].rows);
  for (ColumnId output : query.outputs) {
    const ColumnInfo& about = columns[output];
    TableColumn& column = table->columns.emplace_back(TableColumn{query.names[table->columns.size()], about.type});
    if (about.type.has_records()) throw not_supported("in a materialized view, a column of records");
    if (about.origin == nullptr) continue;
    column.average_bytes = about.origin->average_bytes;
    column.distinct_values = std::min(about.origin->distinct_values, table->rows);
    column.distribution = about.origin->distribution;
  }
  hold_rows_in(*table, rows);
  return table;
}

Query RefreshSession::bind(Builder& b, Catalog& catalog, const std::string& sql) const {
  const Query query = bind_statement(b, std::get<SelectStatement>(parse(sql).at(0)), catalog);
  return in_comparable_form(b, setup().with_tests_of_sources(b, query), cancellation_);
}

// By its name, since a view may hide a table and read that table under the same name.
Query RefreshSession::bind_own_query(Builder& b, Catalog& catalog) const {
  return bind(b, catalog, fmt::format("TABLE {}.{}", enquote(setup().views_schema(), '"'), enquote(config_.name, '"')));
}

Query RefreshSession::loosened(Builder& b, const Query& query, const std::function<bool(const Reference&)>& wanted) {
  const Query loose = may_loosen_ ? with_optional_joins(b, query, wanted) : query;
  has_loosened_ = loose.rel != query.rel;
  return setup().with_tests_of_sources(b, loose);
}

Filling RefreshSession::finish(Filling filling) const {
  filling.began = began_;
  filling.names = names_;
  for (const Materialization& part : filling.parts) {
    for (const std::shared_ptr<Source>& source : setup().sources()) {
      auto is_its = [&](const Scan& scan) { return scan.table->source == source->name(); };
      const bool is_read = part.table->source == source->name() || std::ranges::any_of(part.definition.scans(), is_its);
      if (is_read && !contains(filling.sources, source)) filling.sources.push_back(source);
    }
  }
  return filling;
}

std::vector<std::optional<size_t>> places_in(const BatchStore& rows, size_t columns, size_t plain_columns) {
  std::vector<std::optional<size_t>> places(columns);
  for (size_t place = 0; place < plain_columns; ++place) places[place] = place;
  for (size_t i = 0; i < rows.size() && plain_columns < columns; ++i) {
    const Batch batch = rows[i];
    for (size_t place = plain_columns; place < columns; ++place) {
      const Reader<bool> has_found(batch.columns[place]);
      for (size_t row = 0; row < batch.rows && !places[place]; ++row) {
        if (!has_found[row]) places[place] = place;
      }
    }
  }
  return places;
}

}  // namespace tufa
