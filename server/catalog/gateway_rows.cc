#include <cmath>

#include "server/catalog/fillers.h"
#include "server/monitor/source_status.h"

// The tables of the schema tufa.

namespace tufa {
namespace {

ArrayValue text_array(const std::vector<std::string>& texts) {
  return ArrayValue::of(TypeId::text, map_to_vector(texts, [](const std::string& text) { return Datum::of(text); }));
}

std::string as_interval(std::chrono::microseconds time) { return fmt::format("{} microseconds", time.count()); }

void adapters(SystemCatalog& catalog, RowSink& out) {
  for (const AdapterKind& kind : catalog.session().engine.adapter_kinds())
    out.add({{"name", kind.name}, {"url_schemes", text_array(kind.url_schemes)}, {"description", kind.description}});
}

void sources(SystemCatalog& catalog, RowSink& out) {
  constexpr std::array health_names{"up", "down", "slow"};
  catalog.rights().require_admin();
  for (const SourceStatus& status : try_sources(*catalog.session().setup, catalog.cancellation())) {
    const Source& source = *status.source;
    out.add({{"name", source.name()},
             {"adapter", source.config().adapter},
             {"convention", source.convention().name()},
             {"capabilities", text_array(source.convention().capabilities())},
             {"health", health_names.at(static_cast<size_t>(status.health))},
             {"health_detail", unless_empty(status.problem)},
             {"server_version", unless_empty(status.server_version)},
             {"connections_in_use", status.usage.in_use},
             {"connections_idle", status.usage.idle},
             {"max_connections", source.config().max_connections},
             {"waiting", status.usage.waiting},
             {"rows_read", source.pool()->meter().rows.load()},
             {"bytes_read", source.pool()->meter().bytes.load()}});
  }
}

template <class Visit>
void for_each_source_table(SystemCatalog& catalog, Visit visit) {
  for_each_relation(catalog, "rv", [&](const CatalogRelation& relation) {
    if (catalog.find_namespace(relation.schema->oid())->source != nullptr)
      visit(relation.schema->name(), *relation.listed);
  });
}

void tables(SystemCatalog& catalog, RowSink& out) {
  for_each_source_table(catalog, [&](const std::string& source, const ListedTable& table) {
    out.add({{"source", source},
             {"name", table.name},
             {"kind", table.is_view ? "view" : "table"},
             {"estimated_rows", table.rows ? std::optional(std::llround(*table.rows)) : std::nullopt},
             {"comment", unless_empty(table.comment)}});
  });
}

void columns(SystemCatalog& catalog, RowSink& out) {
  for_each_source_table(catalog, [&](const std::string& source, const ListedTable& table) {
    for (int position = 0; const ListedColumn& column : table.columns) {
      out.add({{"source", source},
               {"table_name", table.name},
               {"position", ++position},
               {"name", column.name},
               {"type", column.type.to_string()},
               {"nullable", column.nullable},
               {"comment", unless_empty(column.comment)}});
    }
  });
}

void queries(SystemCatalog& catalog, RowSink& out) {
  for (const QueryInfo& query : catalog.session().engine.history().queries(catalog.rights())) {
    out.add({{"id", query.progress.id},
             {"state", name_of(query.state)},
             {"user_name", query.user},
             {"pid", query.session},
             {"client", query.client},
             {"application", query.application},
             {"started", query.began},
             {"elapsed", as_interval(query.progress.elapsed)},
             {"rows", query.progress.rows},
             {"source_rows", query.progress.source_rows},
             {"source_bytes", query.progress.source_bytes},
             {"sqlstate", unless_empty(query.sqlstate)},
             {"error", unless_empty(query.error)},
             {"sql", query.sql}});
  }
}

void streams(SystemCatalog& catalog, RowSink& out) {
  for (const QueryInfo& query : catalog.session().engine.history().queries(catalog.rights())) {
    if (!query.stream) continue;
    out.add({{"id", query.progress.id},
             {"state", name_of(query.state)},
             {"rows", query.progress.rows},
             {"late", query.stream->late},
             {"malformed", query.stream->malformed},
             {"state_bytes", query.stream->state_bytes},
             {"watermark", query.stream->watermark},
             {"sql", query.sql}});
  }
}

void materialized_views(SystemCatalog& catalog, RowSink& out) {
  catalog.rights().require_admin();
  const Setup& setup = *catalog.session().setup;
  for (const std::shared_ptr<MaterializedView>& view : setup.materialized_views()) {
    const ViewStatus status(*view, setup.sources());
    out.add({{"name", view->config().name},
             {"kind", status.kind},
             {"state", status.freshness},
             {"age", status.age ? std::optional(as_interval(*status.age)) : std::nullopt},
             {"max_staleness", as_interval(view->config().max_staleness)},
             {"rows", status.rows},
             {"bytes", status.bytes},
             {"uses", view->uses()},
             {"refreshing", status.state.is_refreshing},
             {"error", unless_empty(status.state.error)},
             {"tiles", text_array(status.tiles)}});
  }
}

constexpr auto fillers = std::to_array<Filler>({
    {"adapters", adapters},
    {"columns", columns},
    {"materialized_views", materialized_views},
    {"queries", queries},
    {"sources", sources},
    {"streams", streams},
    {"tables", tables},
});

}  // namespace

Fillers gateway_fillers() { return fillers; }

}  // namespace tufa
