#include "server/engine/query_run.h"

#include "conventions/enumerable/enumerable.h"
#include "core/lists.h"
#include "optimizer/explain.h"
#include "optimizer/optimizer.h"

namespace tufa {

QueryRun::QueryRun(std::shared_ptr<Engine> engine, Settings settings, std::span<const View> temporary_views,
                   Cancellation cancellation)
    : engine_(std::move(engine)),
      settings_(std::move(settings)),
      cancellation_(std::move(cancellation)),
      tables_(*engine_, settings_, temporary_views, cancellation_),
      builder_({settings_.time_zone, current_instant()}),
      reader_([this](const std::string& name) -> Source& { return engine_->source(name); }, engine_->memory(),
              cancellation_),
      execution_{builder_.columns(), builder_.environment(), cancellation_, engine_->memory(), reader_} {}

void QueryRun::plan(const QueryMaker& make, const ExplainStatement* explain) {
  query_ = make(builder_, tables_);
  OptimizerOptions options = engine_->optimizer_options();
  options.search = settings_.search;
  append_all(options.disabled_rules, settings_.disabled_rules);
  for (const SourceConvention* convention : tables_.conventions()) {
    append_all(options.rules, convention->scan_rules());
    if (settings_.pushdown) append_all(options.rules, convention->pushdown_rules());
  }
  std::vector<std::string> trace;
  std::vector<std::string> memo;
  options.search.cancellation = cancellation_;
  if (explain != nullptr && explain->shows_trace) options.search.trace = &trace;
  if (explain != nullptr && explain->shows_memo) options.search.memo = &memo;

  plan_ = optimize(builder_, *query_, enumerable(), options);
  if (explain == nullptr) return;
  explanation_ = tufa::explain(*plan_, builder_.columns(), explain->options);
  for (const std::vector<std::string>* section : {&memo, &trace}) {
    if (!section->empty()) explanation_.insert(explanation_.end(), {"", section == &memo ? "Memo:" : "Trace:"});
    append_all(explanation_, map_to_vector(*section, printable));
  }
}

std::vector<ResultColumn> QueryRun::columns() const {
  std::vector<ResultColumn> columns;
  for (ColumnId output : query_->outputs)
    columns.push_back({query_->names[columns.size()], builder_.columns()[output].type});
  return columns;
}

void QueryRun::start() {
  rows_ = execution_.start(*plan_, query_->outputs);
  reader_.start();
  first_batch_ = rows_->next();
}

std::optional<Batch> QueryRun::next() {
  try {
    return first_batch_ ? std::exchange(first_batch_, std::nullopt) : rows_->next();
  } catch (const SqlError& error) {
    blames_catalog(error);
    throw;
  }
}

bool QueryRun::blames_catalog(const SqlError& error) const {
  bool may_be_stale = error.state == sqlstate::source_schema_changed || error.state == sqlstate::undefined_column;
  if (may_be_stale) tables_.expire_catalogs();
  return may_be_stale;
}

}  // namespace tufa
