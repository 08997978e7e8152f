#include "server/engine/query_run.h"

#include "conventions/enumerable/enumerable.h"
#include "conventions/remote/native_text.h"
#include "core/lists.h"
#include "optimizer/explain.h"
#include "optimizer/optimizer.h"

namespace tufa {

QueryRun::QueryRun(std::shared_ptr<Engine> engine, Settings settings, std::span<const View> temporary_views,
                   Cancellation cancellation, uint64_t id)
    : id_(id),
      engine_(std::move(engine)),
      settings_(std::move(settings)),
      cancellation_(std::move(cancellation)),
      tables_(*engine_, settings_, temporary_views, cancellation_),
      builder_({settings_.time_zone, current_instant()}),
      reader_([this](const std::string& name) -> Source& { return engine_->source(name); }, engine_->memory(),
              cancellation_, id),
      execution_{builder_.columns(), builder_.environment(), cancellation_, engine_->memory(), reader_} {}

void QueryRun::plan(const QueryMaker& make, const ExplainStatement* explain) {
  query_ = make(builder_, tables_);
  if (std::ranges::any_of(engine_->sources(),
                          [](const Source& source) { return source.config().compares_text_natively; }))
    query_->rel = with_native_tests(builder_, query_->rel);
  OptimizerOptions options = engine_->optimizer_options();
  options.search = settings_.search;
  append_all(options.disabled_rules, settings_.disabled_rules);
  if (!settings_.pushdown)
    options.disabled_rules.insert(options.disabled_rules.end(), rules_for_pushdown.begin(), rules_for_pushdown.end());
  for (const SourceConvention* convention : tables_.conventions()) {
    append_all(options.rules, convention->scan_rules());
    if (settings_.pushdown) append_all(options.rules, convention->pushdown_rules());
  }
  options.search.cancellation = cancellation_;
  if (explain != nullptr && explain->shows_trace) options.search.trace = &trace_;
  if (explain != nullptr && explain->shows_memo) options.search.memo = &memo_;
  plan_ = optimize(builder_, *query_, enumerable(), options);
}

std::vector<std::string> QueryRun::explanation(const ExplainStatement& statement) {
  Commentary commentary{[&](Rel rel, const Estimate& estimate) { return remarks_on(rel, estimate, statement); }};
  if (statement.analyzes) {
    size_t rows = 0;
    while (std::optional<Batch> batch = next()) rows += batch->rows;
    commentary.totals = {
        rows, std::chrono::duration_cast<std::chrono::microseconds>(Cancellation::Clock::now() - began_), traffic()};
  }
  std::vector<std::string> lines = explain(*plan_, builder_.columns(), statement.options, commentary);
  for (const std::vector<std::string>* section : {&memo_, &trace_}) {
    if (!section->empty()) lines.insert(lines.end(), {"", section == &memo_ ? "Memo:" : "Trace:"});
    append_all(lines, map_to_vector(*section, printable));
  }
  return lines;
}

Remarks QueryRun::remarks_on(Rel rel, const Estimate& estimate, const ExplainStatement& statement) {
  const auto* converter = rel.as<Converter>();
  if (converter == nullptr) return {statement.analyzes || statement.is_verbose ? obstacle_to(rel, estimate) : ""};
  Remarks remarks = statement.analyzes ? reader_.report(converter) : Remarks();
  if (statement.is_verbose)
    remarks.translations = dynamic_cast<const SourceConvention&>(*converter->input.traits().convention)
                               .translations_used(*converter, builder_.columns());
  return remarks;
}

// Only of the first operator above a source. Those above that stay because it does.
std::string QueryRun::obstacle_to(Rel rel, const Estimate& estimate) {
  if (rel.traits().convention != &enumerable() || std::ranges::none_of(rel.inputs(), &Rel::is<Converter>)) return "";
  if (!settings_.pushdown) return "tufa.pushdown is off";
  const auto* source = dynamic_cast<const SourceConvention*>(estimate.logical->home());
  if (source == nullptr) return "its rows do not all come from one source";
  if (std::optional<std::string> obstacle = source->obstacle_to(builder_, rel.is<Sort>() ? rel : *estimate.logical))
    return *obstacle;
  return std::ranges::all_of(rel.inputs(), &Rel::is<Converter>) ? "it is expected to cost less here"
                                                                : "one of its inputs is not";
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
  execution_.load_shipments();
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
