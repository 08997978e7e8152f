#include "server/engine/session.h"

#include <spdlog/spdlog.h>

#include "core/lists.h"
#include "server/engine/query_run.h"

namespace tufa {
namespace {

QueryMaker from_sql(const SelectStatement& select, std::span<const Value> parameters) {
  return [select, parameters](Builder& b, Catalog& catalog) { return bind_statement(b, select, catalog, parameters); };
}

}  // namespace

Session::Session(std::shared_ptr<Engine> engine)
    : engine_(std::move(engine)), initial_(engine_->source_names()), settings_(initial_) {}

void Session::set_initial(std::string_view name, std::string_view value) {
  initial_.set(name, value);
  check_rule_names(initial_);
  settings_.set(name, value);
}

Result Session::execute(const Statement& statement, std::span<const Value> parameters,
                        const Cancellation& cancellation) {
  if (const auto* refused = std::get_if<RefusedStatement>(&statement)) throw SqlError(refused->reason);
  if (const auto* change = std::get_if<SetStatement>(&statement)) return set(*change);
  if (const auto* view = std::get_if<CreateViewStatement>(&statement)) {
    views_.create(*view, *engine_, settings_, cancellation);
    return {"CREATE VIEW"};
  }
  if (const auto* drop = std::get_if<DropViewStatement>(&statement)) {
    views_.drop(*drop);
    return {"DROP VIEW"};
  }
  if (const auto* question = std::get_if<ShowStatement>(&statement)) return show(question->name);
  if (const auto* question = std::get_if<ExplainStatement>(&statement)) {
    std::vector<std::string> lines = explain(*question, parameters, cancellation).lines;
    if (question->options.format != ExplainFormat::text) lines = {join(lines, "\n")};  // One document, in one row.
    return text_result("EXPLAIN", {"QUERY PLAN"},
                       map_to_vector(lines, [](const auto& line) { return std::vector{line}; }));
  }
  return execute(from_sql(std::get<SelectStatement>(statement), parameters), cancellation);
}

Result Session::execute(const QueryMaker& make, const Cancellation& cancellation) {
  std::unique_ptr<QueryRun> run = begin(make, nullptr, cancellation);
  std::vector<ResultColumn> columns = run->columns();
  const QueryRun& query = *run;
  return {"SELECT",       std::move(columns),
          std::move(run), settings_.time_zone,
          query.id(),     [&query] { return query.traffic(); }};
}

Statement Session::prepare(std::string_view sql) {
  std::vector<Statement> statements = parse(sql);
  if (statements.empty()) throw SqlError(sqlstate::syntax_error, "the query is empty");
  for (const Statement& earlier : std::span(statements).first(statements.size() - 1)) {
    if (std::holds_alternative<SelectStatement>(earlier) || std::holds_alternative<ExplainStatement>(earlier) ||
        std::holds_alternative<ShowStatement>(earlier)) {
      throw SqlError(sqlstate::syntax_error, "only the last statement may give rows")
          .with_hint("Send the queries one at a time.");
    }
    execute(earlier, {}, {});
  }
  return statements.back();
}

Session::Explanation Session::explain(const ExplainStatement& statement, std::span<const Value> parameters,
                                      const Cancellation& cancellation) {
  std::unique_ptr<QueryRun> run = begin(from_sql(statement.select, parameters), &statement, cancellation);
  return {run->explanation(statement), run->columns()};
}

Session::Explanation Session::explain(const QueryMaker& make, const ExplainOptions& options) {
  const ExplainStatement statement{.options = options};
  std::unique_ptr<QueryRun> run = begin(make, &statement, {});
  return {run->explanation(statement), run->columns()};
}

std::unique_ptr<QueryRun> Session::begin(const QueryMaker& make, const ExplainStatement* explain,
                                         Cancellation cancellation) {
  if (settings_.statement_timeout.count() > 0) cancellation = cancellation.with_timeout(settings_.statement_timeout);
  const uint64_t id = engine_->next_query_id();
  Settings settings = settings_;
  for (bool has_fresh_catalog = false;;) {
    auto run = std::make_unique<QueryRun>(engine_, settings, views_.all(), cancellation, id);
    try {
      run->plan(make, explain);
      if (explain == nullptr || explain->analyzes) run->start();
      return run;
    } catch (const ShipmentFailed&) {
      settings.disabled_rules.emplace_back(ShipmentFailed::rule);
    } catch (const SqlError& error) {
      if (std::exchange(has_fresh_catalog, true) || !run->blames_catalog(error)) throw;
    }
  }
}

Result Session::set(const SetStatement& statement) {
  if (statement.name.empty()) {
    settings_ = initial_;
  } else if (statement.values.empty()) {
    settings_.set(statement.name, initial_.show(statement.name).value);
  } else {
    Settings changed = settings_;
    changed.set(statement.name, statement.values);
    check_rule_names(changed);
    settings_ = std::move(changed);
  }
  return {statement.is_reset ? "RESET" : "SET"};
}

void Session::check_rule_names(const Settings& settings) const {
  if (settings.disabled_rules.empty()) return;
  const std::vector<std::string> known = engine_->rule_names();
  for (const std::string& name : settings.disabled_rules) {
    if (contains(known, name)) continue;
    throw SqlError(sqlstate::invalid_parameter_value, R"(there is no rule "{}")", name)
        .with_detail(fmt::format("The rules are {}.", join(known, ", ")))
        .with_hint(suggest(name, known));
  }
}

Result Session::show(const std::string& name) const {
  if (name == "all") {
    auto as_row = [](const Settings::Shown& shown) { return std::vector{shown.name, shown.value}; };
    return text_result("SHOW", {"name", "setting"}, map_to_vector(settings_.show_all(), as_row));
  }
  Settings::Shown shown = settings_.show(name);
  return text_result("SHOW", {shown.name}, {{shown.value}});
}

SqlError reported_error() {
  SqlError error = current_error();
  // A source, or a client's own bad input, can put any bytes into a message.
  for (std::string* text : {&error.message, &error.detail, &error.hint}) {
    if (!is_valid_text(*text)) *text = printable(*text);
  }
  constexpr std::array<std::string_view, 5> operational{"08", "53", "58", "HV", "XX"};
  if (contains(operational, error.state.error_class()))
    spdlog::warn("{} {}", error.state.code(), printable(error.message));
  return error;
}

size_t position_in(std::string_view sql, const SqlError& error) {
  return error.offset ? character_count(sql.substr(0, *error.offset)) + 1 : 0;
}

}  // namespace tufa
