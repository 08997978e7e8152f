#include "server/engine/query_run.h"

#include <thread>

#include "conventions/enumerable/enumerable.h"
#include "core/lists.h"
#include "optimizer/explain.h"
#include "server/engine/clusters.h"
#include "server/engine/stream_run.h"

namespace tufa {
namespace {

// A statement becomes a habit after so many runs that were each this short.
constexpr size_t runs_for_a_habit = 5;
constexpr size_t rows_of_a_short_run = 100;
constexpr std::chrono::milliseconds time_of_a_short_run(100);

size_t threads_for(const Settings& settings) {
  static const size_t usual = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
  return settings.threads > 0 ? settings.threads : usual;
}

std::string names_of(const TablesBySource& tables) {
  std::vector<std::string> names;
  for (const auto& [source, own] : tables) {
    for (const TablePtr& table : own) {
      names.push_back(fmt::format("{}.{}{}", quote_name(source),
                                  table->schema.empty() ? "" : quote_name(table->schema) + ".",
                                  quote_name(table->name)));
    }
  }
  return join(names, ", ");
}

/// The rows of a plan that has no operator of Tufa's own.
class OnlyRead final : public Stream {
 public:
  OnlyRead(StreamPtr rows, ColumnPicker pick, const Cancellation& cancellation)
      : rows_(std::move(rows)), pick_(std::move(pick)), cancellation_(cancellation) {}

  std::optional<Batch> next() override {
    cancellation_.check();
    const std::optional<Batch> batch = rows_ != nullptr ? rows_->next() : std::nullopt;
    if (!batch) rows_.reset();
    return batch ? std::optional(pick_(*batch)) : std::nullopt;
  }

 private:
  StreamPtr rows_;
  ColumnPicker pick_;
  const Cancellation& cancellation_;
};

}  // namespace

std::unique_ptr<QueryRun> QueryRun::begin(const SessionView& session, const QueryMaker& make, StatementText sql,
                                          const ExplainStatement* explain, const Cancellation& cancellation) {
  return try_until_fresh(session, std::move(sql), cancellation, [&](QueryRun& run) {
    auto planned = std::make_shared<PlannedQuery>(run.system_, run.finder_, make, explain);
    run.own_builder_ = &planned->builder;
    if (explain != nullptr && explain->analyzes && planned->query.is_stream)
      throw not_supported("EXPLAIN ANALYZE of a stream");
    run.adopt(std::move(planned), false);
    if (explain == nullptr || explain->analyzes) run.start({});
  });
}

std::unique_ptr<QueryRun> QueryRun::begin(const SessionView& session, const SqlQuery& query,
                                          const Cancellation& cancellation) {
  return try_until_fresh(session, query.select.given_in, cancellation, [&](QueryRun& run) {
    PlanInUse found = reuse_or_plan(run.system_, run.finder_, query);
    run.adopt(std::move(found.planned), found.is_reused);
    run.start(std::move(found.arguments));
  });
}

std::unique_ptr<QueryRun> QueryRun::try_until_fresh(SessionView session, StatementText sql,
                                                    const Cancellation& cancellation,
                                                    const std::function<void(QueryRun&)>& attempt) {
  const auto tracked = session.session.backend().track(session.engine.history(), std::move(sql), cancellation);
  for (bool has_fresh_catalog = false;;) {
    auto run = std::make_unique<QueryRun>(session, cancellation, tracked);
    try {
      attempt(*run);
      return run;
    } catch (const ShipmentFailed&) {
      auto settings = std::make_shared<Settings>(*session.settings);
      settings->disabled_rules.emplace_back(ShipmentFailed::rule);
      session.settings = std::move(settings);
    } catch (const SqlError& error) {
      if (!std::exchange(has_fresh_catalog, true) && run->blames_catalog(error)) continue;
      if (auto settings = run->settings_for_another_try(error)) {
        session.settings = std::move(settings);
        continue;
      }
      run->withhold(error);
      throw;
    }
  }
}

QueryRun::QueryRun(const SessionView& session, const Cancellation& cancellation, std::shared_ptr<TrackedQuery> tracked)
    : tracked_(std::move(tracked)),
      system_(session, cancellation),
      finder_(system_.session(), system_.cancellation()),
      setup_(*session.setup),
      settings_(*session.settings),
      reader_([this](const std::string& name) -> Source& { return setup_.source(name); }, session.engine.memory(),
              cancellation, tracked_->id(), tracked_->meter()),
      system_reader_(system_, reader_) {}

std::vector<std::string> QueryRun::explanation(const ExplainStatement& statement) {
  Commentary commentary{[&](Rel rel, const Estimate& estimate) { return remarks_on(rel, estimate, statement); }};
  if (statement.analyzes) {
    size_t rows = 0;
    while (std::optional<Batch> batch = next()) rows += batch->rows;
    commentary.totals = {
        rows, std::chrono::duration_cast<std::chrono::microseconds>(Cancellation::Clock::now() - began_), traffic()};
  }
  std::vector<std::string> lines = explain(planned_->plan, own_builder_->columns(), statement.options, commentary);
  for (const std::vector<std::string>* section : {&planned_->memo, &planned_->trace}) {
    if (!section->empty()) lines.insert(lines.end(), {"", section == &planned_->memo ? "Memo:" : "Trace:"});
    append_all(lines, map_to_vector(*section, printable));
  }
  tracked_->finish();
  return lines;
}

Remarks QueryRun::remarks_on(Rel rel, const Estimate& estimate, const ExplainStatement& statement) {
  if (const auto* import = rel.as<Import>()) return {.statements = reader_.statements_of(*import), .language = "SQL"};
  for (const ViewsOfPlan::Use& use : planned_->views.uses) {
    if (const Scan* scan = as_scan(rel); scan != nullptr && scan->table == use.table)
      return {.view = ViewUse{use.part->name, use.filling->age()}};
  }
  const auto* converter = rel.as<Converter>();
  if (converter == nullptr) return {statement.analyzes || statement.is_verbose ? obstacle_to(rel, estimate) : ""};
  Remarks remarks = statement.analyzes ? reader_.report(converter) : Remarks();
  const SourceConvention& source = source_convention(*converter->input.traits().convention);
  remarks.language = source.language();
  if (statement.is_verbose) remarks.translations = source.translations_used(*converter, own_builder_->columns());
  return remarks;
}

// Only of the first operator above a source. Those above that stay because it does.
std::string QueryRun::obstacle_to(Rel rel, const Estimate& estimate) {
  if (rel.traits().convention != &enumerable() || std::ranges::none_of(rel.inputs(), &Rel::is<Converter>)) return "";
  if (!settings_.pushdown) return "tufa.pushdown is off";
  const auto* source = dynamic_cast<const SourceConvention*>(estimate.logical->home());
  if (const auto engines = engines_for(system_.session());
      source == nullptr && settings_.engine == EngineChoice::cluster)
    source = engines.empty() ? nullptr : engines[0];
  if (source == nullptr) return "its rows do not all come from one source";
  const Rel work =
      rel.is<Sort>() ? own_builder_->make(Sort{*estimate.logical, rel.as<Sort>()->order}) : *estimate.logical;
  if (std::optional<std::string> obstacle = source->obstacle_to(*own_builder_, work)) return *obstacle;
  return std::ranges::all_of(rel.inputs(), &Rel::is<Converter>) ? "it is expected to cost less here"
                                                                : "one of its inputs is not";
}

void QueryRun::adopt(std::shared_ptr<const PlannedQuery> planned, bool is_reused) {
  planned_ = std::move(planned);
  const LogConfig log = log_config();
  const bool may_be_logged = log.audits || log.slow_query.count() > 0;
  tracked_->note_plan({is_reused, planned_->goes_past_grants, may_be_logged ? names_of(planned_->tables) : ""});
}

void QueryRun::start(std::vector<Value> arguments) {
  if (planned_->only_read) {
    rows_ = open_only_read(std::move(arguments));
  } else {
    execution_.emplace(Execution{planned_->builder.columns(), system_.environment(), system_.cancellation(),
                                 system_.session().engine.memory(), system_reader_, threads_for(settings_)});
    if (is_stream()) {
      rows_ = std::make_unique<StreamRun>(system_.session(), *planned_, *execution_, reader_, *tracked_);
      return;
    }
    rows_ = execution_->start(planned_->plan, planned_->query.outputs);
  }
  reader_.start(planned_->tables_to_check);
  for (const ViewsOfPlan::Use& use : planned_->views.uses) use.view->count_use();
  if (execution_) execution_->load_shipments();
  first_batch_ = rows_->next();
  reader_.set_resting(true);
  const bool is_short = planned_->short_runs < runs_for_a_habit &&
                        (!first_batch_ || first_batch_->rows <= rows_of_a_short_run) &&
                        Cancellation::Clock::now() - began_ < time_of_a_short_run;
  if (is_short) ++planned_->short_runs;
}

StreamPtr QueryRun::open_only_read(std::vector<Value> arguments) {
  const Converter& converter = *planned_->plan.rel.as<Converter>();
  ReadRequest request = *planned_->only_read;
  request.arguments = std::move(arguments);
  if (planned_->short_runs >= runs_for_a_habit) request.habit = planned_->id;
  return std::make_unique<OnlyRead>(system_reader_.read(converter, std::move(request), nullptr),
                                    ColumnPicker(converter.fetched.list(), planned_->query.outputs),
                                    system_.cancellation());
}

std::shared_ptr<const Settings> QueryRun::settings_for_another_try(const SqlError& error) const {
  if (planned_ == nullptr) return nullptr;
  const bool is_of_a_view = planned_->views.reads_a_table_of(error.source) ||
                            (error.state == sqlstate::source_schema_changed && !planned_->views.uses.empty());
  if (!is_of_a_view || error.state == sqlstate::query_canceled)
    return settings_for_retry(system_.session(), planned_->plan, error);
  write_log(LogLevel::warning, "a query runs again without materialized views", {{"error", error.message}});
  auto settings = std::make_shared<Settings>(settings_);
  settings->set("tufa.materialized_views", "off");
  return settings;
}

bool QueryRun::blames_catalog(const SqlError& error) const {
  if (planned_ == nullptr) return finder_.blames_catalog(error);
  return tufa::blames_catalog(setup_, planned_->tables_to_check, error, system_.cancellation());
}

std::optional<Batch> QueryRun::next() {
  try {
    system_.session().session.backend().follow(tracked_);
    tracked_->resume();
    reader_.set_resting(false);
    std::optional<Batch> batch = first_batch_ ? std::exchange(first_batch_, std::nullopt) : rows_->next();
    reader_.set_resting(true);
    if (const uint64_t skipped = batch || is_stream() ? 0 : tracked_->meter()->malformed.load(); skipped > 0)
      system_.session().session.notify({"WARNING", left_out(skipped, "malformed")});
    batch ? tracked_->pause_after(batch->rows) : tracked_->finish();
    return batch;
  } catch (const SqlError& error) {
    blames_catalog(error);
    withhold(error);
    throw;
  }
}

std::vector<ViewUse> QueryRun::views() const {
  return map_to_vector(planned_->views.uses, [&](const ViewsOfPlan::Use& use) {
    return ViewUse{planned_->goes_past_grants ? "" : use.part->name, use.filling->age()};
  });
}

Traffic QueryRun::traffic() const {
  if (is_stream()) return {tracked_->progress().source_rows, tracked_->progress().source_bytes};
  return planned_->goes_past_grants ? Traffic() : reader_.report(nullptr).traffic.value_or(Traffic());
}

void QueryRun::withhold(const SqlError& error) const {
  const bool is_of_data = error.state.error_class() == "22" || error.state.error_class() == "HV";
  const bool goes_past_grants = planned_ != nullptr ? planned_->goes_past_grants : finder_.goes_past_grants();
  if (!is_of_data || error.source.empty() || !goes_past_grants) return;
  SqlError bare(error.state, "a source has failed while a view was read");
  bare.source = error.source;
  throw std::move(bare).with_hint("An administrator who runs the query is told why.");
}

}  // namespace tufa
