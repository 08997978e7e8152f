#include "server/engine/query_run.h"

#include "conventions/enumerable/enumerable.h"
#include "conventions/remote/native_text.h"
#include "core/lists.h"
#include "core/polling.h"
#include "optimizer/explain.h"
#include "optimizer/optimizer.h"

namespace tufa {

std::unique_ptr<QueryRun> QueryRun::begin(SessionView session, const QueryMaker& make, const ExplainStatement* explain,
                                          const Cancellation& cancellation) {
  const uint64_t id = session.engine.next_query_id();
  for (bool has_fresh_catalog = false;;) {
    auto run = std::make_unique<QueryRun>(session, cancellation, id);
    try {
      run->plan(make, explain);
      if (explain == nullptr || explain->analyzes) run->start();
      return run;
    } catch (const ShipmentFailed&) {
      auto settings = std::make_shared<Settings>(*session.settings);
      settings->disabled_rules.emplace_back(ShipmentFailed::rule);
      session.settings = std::move(settings);
    } catch (const SqlError& error) {
      if (!std::exchange(has_fresh_catalog, true) && run->context_.tables.blames_catalog(error)) continue;
      run->withhold(error);
      throw;
    }
  }
}

QueryRun::QueryRun(const SessionView& session, const Cancellation& cancellation, uint64_t id)
    : id_(id),
      context_(session, cancellation),
      engine_(session.engine),
      settings_(*session.settings),
      builder_(context_.builder),
      reader_([this](const std::string& name) -> Source& { return engine_.source(name); }, engine_.memory(),
              cancellation, id),
      system_reader_(context_.system, reader_),
      execution_{builder_.columns(), builder_.environment(), cancellation, engine_.memory(), system_reader_} {}

void QueryRun::plan(const QueryMaker& make, const ExplainStatement* explain) {
  const PollingScope polling(context_.system.cancellation());
  query_ = make(builder_, context_.tables);
  if (explain != nullptr && context_.tables.goes_past_grants()) {
    throw SqlError(sqlstate::insufficient_privilege,
                   "permission denied to explain a view of tables that are not granted");
  }
  if (std::ranges::any_of(engine_.sources(),
                          [](const Source& source) { return source.config().compares_text_natively; }))
    query_->rel = with_native_tests(builder_, query_->rel);
  OptimizerOptions options = engine_.optimizer_options();
  options.search = settings_.search;
  append_all(options.disabled_rules, settings_.disabled_rules);
  if (!settings_.pushdown)
    options.disabled_rules.insert(options.disabled_rules.end(), rules_for_pushdown.begin(), rules_for_pushdown.end());
  for (const SourceConvention* convention : context_.tables.conventions()) {
    append_all(options.rules, convention->scan_rules());
    if (settings_.pushdown) append_all(options.rules, convention->pushdown_rules());
  }
  options.search.cancellation = context_.system.cancellation();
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
    remarks.translations =
        source_convention(*converter->input.traits().convention).translations_used(*converter, builder_.columns());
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

void QueryRun::start() {
  rows_ = execution_.start(*plan_, query_->outputs);
  reader_.start(context_.tables.found());
  execution_.load_shipments();
  first_batch_ = rows_->next();
  reader_.set_resting(true);
}

std::optional<Batch> QueryRun::next() {
  try {
    reader_.set_resting(false);
    std::optional<Batch> batch = first_batch_ ? std::exchange(first_batch_, std::nullopt) : rows_->next();
    reader_.set_resting(true);
    return batch;
  } catch (const SqlError& error) {
    context_.tables.blames_catalog(error);
    withhold(error);
    throw;
  }
}

Traffic QueryRun::traffic() const {
  return context_.tables.goes_past_grants() ? Traffic() : reader_.report(nullptr).traffic.value_or(Traffic());
}

void QueryRun::withhold(const SqlError& error) const {
  const bool is_of_data = error.state.error_class() == "22" || error.state.error_class() == "HV";
  if (!is_of_data || error.source.empty() || !context_.tables.goes_past_grants()) return;
  throw SqlError(error.state, "a source has failed while a view was read")
      .with_hint("An administrator who runs the query is told why.");
}

}  // namespace tufa
