#include "server/engine/session.h"

#include <absl/cleanup/cleanup.h>

#include "core/lists.h"
#include "server/engine/query_run.h"
#include "server/engine/temporary_views.h"

namespace tufa {
namespace {

using Status = Transaction::Status;
using Kind = TransactionStatement::Kind;

Result result_of(std::unique_ptr<QueryRun> query, const Settings& settings) {
  Result result{"SELECT", query->columns(), nullptr, settings.style, query->id()};
  result.traffic = [running = query.get()] { return running->traffic(); };
  result.views = query->views();
  result.is_stream = query->is_stream();
  result.rows = std::move(query);
  return result;
}

SqlError needs_a_block(std::string_view command) {
  return {sqlstate::no_active_transaction, "{} can only be used in transaction blocks", command};
}

// A source, or a client's own bad input, can put any bytes into a message.
SqlError presentable_error() {
  SqlError error = current_error();
  for (std::string* text : {&error.message, &error.detail, &error.hint}) *text = as_valid_text(*text);
  return error;
}

}  // namespace

Session::Session(std::shared_ptr<Engine> engine, Login login)
    : engine_(std::move(engine)),
      backend_(engine_->backends(), std::move(login)),
      initial_(std::make_shared<Settings>(std::span<const std::string>(), backend_.login().user)),
      transaction_(initial_) {
  const std::shared_ptr<Setup> setup = engine_->setup();
  follow_sources(*setup, setup->users().rights_of(backend_.login()));
}

SessionView Session::view() {
  std::shared_ptr<Setup> setup = engine_->setup();
  const Rights rights = setup->users().rights_of(login());
  const bool is_first = !transaction_.has_begun();
  if (is_first && setup->number() != setup_number_) follow_sources(*setup, rights);
  const Transaction::State& state = transaction_.state();
  const TimestampTz start = transaction_.start();
  return {*engine_,
          *this,
          std::move(setup),
          rights,
          state.settings,
          state.views,
          start,
          is_first ? start : current_instant()};
}

void Session::prepare_to_end(const Cancellation& cancellation) {
  if (transaction_.status() == Status::idle) read_held_cursors(with_timeout(cancellation));
}

void Session::read_held_cursors(const Cancellation& cancellation) try {
  for (const auto& [name, entry] : Transaction::Portals(transaction_.portals())) {
    if (entry.portal->definition().options.holds) entry.portal->read_to_end(cancellation);
  }
} catch (SqlError& error) {
  error.offset.reset();  // It was in the text of DECLARE.
  transaction_.roll_back();
  throw;
}

void Session::end_request() {
  transaction_.finish();
  is_batch_ = false;
  const Status status = transaction_.status();
  backend_.rest(status == Status::idle   ? "idle"
                : status == Status::open ? "idle in transaction"
                                         : "idle in transaction (aborted)");
}

SqlError Session::report_error(std::string_view sql) {
  SqlError error = presentable_error();
  const absl::Cleanup forget = [&] { backend_.follow(nullptr); };  // It must not outlive `sql`.
  if (backend_.followed() == nullptr && !sql.empty()) backend_.track(engine_->history(), {nullptr, sql}, {});
  TrackedQuery* query = backend_.followed().get();
  engine_->history().note_error(error,
                                query != nullptr ? LogField{"query", query->id()} : LogField{"client", login().client});
  if (query != nullptr) query->fail(error);
  return error;
}

Statement Session::prepare(std::string_view sql, const Cancellation& cancellation) {
  end_request();
  backend_.begin(sql, cancellation);
  std::vector<Statement> statements = parse(sql);
  if (statements.empty()) throw SqlError(sqlstate::syntax_error, "the query is empty");
  if (std::ranges::any_of(statements,
                          [](const Statement& each) { return std::holds_alternative<CopyStatement>(each); }))
    throw not_supported("outside the Postgres protocol, COPY").with_hint("Send the query by itself.");
  begin_request(statements.size() > 1);
  for (const Statement& earlier : std::span(statements).first(statements.size() - 1)) {
    if (gives_rows(earlier)) {
      throw SqlError(sqlstate::syntax_error, "only the last statement may give rows")
          .with_hint("Send the queries one at a time.");
    }
    execute(earlier, {}, cancellation);
  }
  return statements.back();
}

Result Session::execute(const Statement& statement, std::span<const Value> parameters,
                        const Cancellation& cancellation) {
  backend_.follow(nullptr);
  check_may_run(statement);
  return dispatch(statement, {view(), parameters, with_timeout(cancellation)});
}

Result Session::execute(const QueryMaker& make, const Cancellation& cancellation) {
  end_request();
  const SessionView session = view();
  return result_of(QueryRun::begin(session, make, {}, nullptr, with_timeout(cancellation)), *session.settings);
}

Session::Explanation Session::explain(const ExplainStatement& statement, std::span<const Value> parameters,
                                      const Cancellation& cancellation) {
  return explain(statement, Call{view(), parameters, with_timeout(cancellation)});
}

Session::Explanation Session::explain(const QueryMaker& make, const ExplainOptions& options) {
  end_request();
  const ExplainStatement statement{.options = options};
  std::unique_ptr<QueryRun> query = QueryRun::begin(view(), make, {}, &statement, with_timeout({}));
  return {query->explanation(statement), query->columns()};
}

void Session::notify(Notice notice) {
  const std::string least = settings().show("client_min_messages").value;
  auto is_same = [&](const Notice& other) { return other.about.message == notice.about.message; };
  if (least == "error" || (least == "warning" && notice.severity != "WARNING") ||
      std::ranges::any_of(notices_, is_same))
    return;
  notices_.push_back(std::move(notice));
}

Cancellation Session::with_timeout(const Cancellation& cancellation) const {
  const std::chrono::milliseconds timeout = settings().statement_timeout;
  return timeout.count() > 0 ? cancellation.with_timeout(timeout) : cancellation;
}

void Session::check_may_run(const Statement& statement) const {
  if (transaction_.status() != Status::failed || is_empty(statement)) return;
  const auto* control = std::get_if<TransactionStatement>(&statement);
  if (control != nullptr && contains(std::array{Kind::commit, Kind::rollback, Kind::rollback_to}, control->kind))
    return;
  throw SqlError(sqlstate::in_failed_transaction,
                 "current transaction is aborted, commands ignored until end of transaction block");
}

Result Session::dispatch(const Statement& statement, const Call& call) {
  return std::visit([&](const auto& each) { return run(each, call); }, statement);
}

Result Session::run(const SelectStatement& statement, const Call& call) {
  return result_of(QueryRun::begin(call.session, {statement, call.parameters}, call.cancellation),
                   *call.session.settings);
}

Session::Explanation Session::explain(const ExplainStatement& statement, const Call& call) {
  if (const auto* execution = std::get_if<ExecuteStatement>(&statement.query)) {
    const auto [named, arguments] = resolve(*execution, call);
    ExplainStatement direct = statement;
    direct.query = std::get<SelectStatement>(named->statement);
    return explain(direct, Call{call.session, arguments, call.cancellation});
  }
  const SqlQuery sql{std::get<SelectStatement>(statement.query), call.parameters};
  std::unique_ptr<QueryRun> query =
      QueryRun::begin(call.session, sql.maker(), sql.select.given_in, &statement, call.cancellation);
  return {query->explanation(statement), query->columns()};
}

Result Session::run(const ExplainStatement& statement, const Call& call) {
  std::vector<std::string> lines = explain(statement, call).lines;
  if (statement.options.format != ExplainFormat::text) lines = {join(lines, "\n")};  // One document, in one row.
  return text_result("EXPLAIN", {"QUERY PLAN"},
                     map_to_vector(lines, [](const auto& line) { return std::vector{line}; }));
}

Result Session::run(const CopyStatement& statement, const Call& call) try {
  Result result = run(statement.select, call);
  result.command = "COPY";
  result.copy = statement.format;
  return result;
} catch (SqlError& error) {
  if (statement.is_of_table) error.offset.reset();
  throw;
}

Result Session::run(const TransactionStatement& statement, const Call& call) {
  const bool is_open = transaction_.status() != Status::idle;
  switch (statement.kind) {
    case Kind::begin:
    case Kind::start:
      if (is_open) warn({sqlstate::active_transaction, "there is already a transaction in progress"});
      transaction_.open();
      for (const SetStatement::Change& mode : statement.modes) apply(mode, true);
      return {statement.kind == Kind::begin ? "BEGIN" : "START TRANSACTION"};
    case Kind::commit:
    case Kind::rollback: return end_transaction(statement, call.cancellation);
    case Kind::savepoint:
      if (!is_open) throw needs_a_block("SAVEPOINT");
      transaction_.set_savepoint(statement.savepoint);
      return {"SAVEPOINT"};
    case Kind::release:
      if (!is_open) throw needs_a_block("RELEASE SAVEPOINT");
      transaction_.release(statement.savepoint);
      return {"RELEASE"};
    case Kind::rollback_to: break;
  }
  if (!is_open) throw needs_a_block("ROLLBACK TO SAVEPOINT");
  transaction_.roll_back_to(statement.savepoint);
  return {"ROLLBACK"};
}

Result Session::end_transaction(const TransactionStatement& statement, const Cancellation& cancellation) {
  const bool commits = statement.kind == Kind::commit && transaction_.status() != Status::failed;
  const std::string command = commits ? "COMMIT" : "ROLLBACK";
  if (transaction_.status() == Status::idle) {
    if (statement.chains) throw needs_a_block(command + " AND CHAIN");
    warn({sqlstate::no_active_transaction, "there is no transaction in progress"});
  }
  const std::shared_ptr<const Settings> before = transaction_.state().settings;
  if (commits) read_held_cursors(cancellation);
  commits ? transaction_.commit() : transaction_.roll_back();
  if (!statement.chains) return {command};
  transaction_.open();
  for (const char* mode : {"transaction_isolation", "transaction_read_only", "transaction_deferrable"})
    set(mode, before->show(mode).value, true);
  return {command};
}

Result Session::run(const DiscardStatement& statement, const Call& call) {
  const bool discards_all = statement.target == DiscardStatement::Target::all;
  if (discards_all && is_in_block())
    throw SqlError(sqlstate::active_transaction, "DISCARD ALL cannot run inside a transaction block");
  transaction_.change().views = std::make_shared<const std::vector<View>>();
  if (!discards_all) return {"DISCARD TEMP"};
  run(CloseStatement(), call);
  run(DeallocateStatement(), call);
  run(SetStatement(), call);
  return {"DISCARD ALL"};
}

Result Session::run(const CreateViewStatement& statement, const Call& call) {
  transaction_.change().views =
      std::make_shared<const std::vector<View>>(create_view(statement, view(), call.cancellation));
  return {"CREATE VIEW"};
}

Result Session::run(const DropViewStatement& statement, const Call& /*call*/) {
  transaction_.change().views = std::make_shared<const std::vector<View>>(drop_views(statement, view()));
  return {"DROP VIEW"};
}

Result Session::run(const RefreshStatement& statement, const Call& call) {
  const Setup& setup = *call.session.setup;
  if (!statement.schema.empty() && statement.schema != setup.views_schema()) {
    throw SqlError(sqlstate::read_only_transaction, "cannot refresh a materialized view of a source")
        .with_hint("Tufa only reads. Refresh it in the source.");
  }
  call.session.rights.require_admin();
  MaterializedView& view = setup.materialized_view({statement.name});
  statement.drops_rows ? view.drop_rows(*engine_, call.cancellation) : view.refresh(engine_, call.cancellation);
  return {"REFRESH MATERIALIZED VIEW"};
}

Result Session::run(const IdleStatement& statement, const Call& /*call*/) { return {statement.command}; }

Result Session::run(const RefusedStatement& statement, const Call& /*call*/) { throw SqlError(statement.reason); }

SqlError report_error(QueryHistory& history, std::string_view client) {
  SqlError error = presentable_error();
  history.note_error(error, {"client", client});
  return error;
}

size_t position_in(std::string_view sql, const SqlError& error) {
  return error.offset ? character_count(sql.substr(0, *error.offset)) + 1 : 0;
}

}  // namespace tufa
