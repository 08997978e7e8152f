#include "core/lists.h"
#include "core/polling.h"
#include "server/engine/session.h"
#include "server/engine/session_limits.h"
#include "server/engine/statement_context.h"

// Prepared statements and cursors.

namespace tufa {
namespace {

/// The query that a statement's parameters are for, or null.
const SelectStatement* query_in(const Statement& statement) {
  if (const auto* question = std::get_if<ExplainStatement>(&statement))
    return std::get_if<SelectStatement>(&question->query);
  if (const auto* cursor = std::get_if<DeclareStatement>(&statement)) return &cursor->select;
  if (const auto* copy = std::get_if<CopyStatement>(&statement)) return copy->is_of_table ? nullptr : &copy->select;
  return std::get_if<SelectStatement>(&statement);
}

void infer_types(Prepared& prepared, const SelectStatement& select, const SessionView& session,
                 const Cancellation& cancellation) {
  for (bool has_fresh_catalog = false;; has_fresh_catalog = true) {
    StatementContext context(session, cancellation);
    const PollingScope polling(cancellation);
    try {
      const Query query = describe_statement(context.builder, select, context.tables, prepared.parameter_types);
      prepared.columns = context.tables.describe(query, context.builder.columns());
      return;
    } catch (const SqlError& error) {
      if (has_fresh_catalog || !context.tables.blames_catalog(error)) throw;
    }
  }
}

}  // namespace

std::shared_ptr<Prepared> Session::describe(Prepared prepared, const Cancellation& cancellation) {
  check_may_run(prepared.statement);
  if (const auto* refused = std::get_if<RefusedStatement>(&prepared.statement)) throw SqlError(refused->reason);
  const SessionView session = view();
  if (const SelectStatement* select = query_in(prepared.statement))
    infer_types(prepared, *select, session, with_timeout(cancellation));
  std::ranges::replace(prepared.parameter_types, TypeId::unknown, TypeId::text);
  prepared.parameter_oids.resize(prepared.parameter_types.size());
  for (size_t i = 0; i < prepared.parameter_oids.size(); ++i) {
    if (prepared.parameter_oids[i] == 0) prepared.parameter_oids[i] = info(prepared.parameter_types[i]).oid;
  }
  prepared.made = session.statement_start;
  return std::make_shared<Prepared>(std::move(prepared));
}

void Session::add_prepared(const std::string& name, std::shared_ptr<Prepared> prepared) {
  if (name.empty()) prepared_.erase(name);
  if (!name.empty()) session_limits::prepared_statements.check(prepared_.size() - prepared_.count(""));
  if (!prepared_.try_emplace(name, std::move(prepared)).second)
    throw SqlError(sqlstate::duplicate_prepared_statement, R"(prepared statement "{}" already exists)", name);
}

std::shared_ptr<Prepared> Session::prepared(std::string_view name) const {
  if (const auto found = prepared_.find(name); found != prepared_.end()) return found->second;
  if (name.empty()) throw SqlError(sqlstate::undefined_prepared_statement, "unnamed prepared statement does not exist");
  SqlError missing(sqlstate::undefined_prepared_statement, R"(prepared statement "{}" does not exist)", name);
  missing.routine = "FetchPreparedStatement";
  throw missing;
}

std::optional<std::vector<ResultColumn>> Session::columns_of(const Prepared& prepared) {
  const Statement& statement = prepared.statement;
  if (!gives_rows(statement)) return std::nullopt;
  check_may_run(statement);
  if (std::holds_alternative<ExplainStatement>(statement)) return text_columns({"QUERY PLAN"});
  if (const auto* question = std::get_if<ShowStatement>(&statement)) return run(*question, {view(), {}, {}}).columns;
  if (const auto* execution = std::get_if<ExecuteStatement>(&statement))
    return prepared_.contains(execution->name) ? std::optional(prepared_.at(execution->name)->columns) : std::nullopt;
  if (const auto* fetch = std::get_if<FetchStatement>(&statement))
    return transaction_.portals().contains(fetch->cursor) ? std::optional(portal(fetch->cursor)->columns())
                                                          : std::nullopt;
  return prepared.columns;
}

void Session::open_portal(const std::string& name, Portal::Definition definition, const ArgumentMaker& make_arguments,
                          const Cancellation& cancellation) {
  check_may_run(definition.prepared->statement);
  SessionView session = view();
  SystemCatalog system(session, with_timeout(cancellation));
  // It has the sources and grants of its start, or one could be kept in store until its user had lost them.
  session.setup = nullptr;
  definition.start = [this, session, prepared = definition.prepared,
                      arguments = make_arguments(system.environment())](const Cancellation& own) {
    SessionView now = session;
    now.setup = engine_->setup();
    now.rights = now.setup->users().rights_of(login());
    return dispatch(prepared->statement, {now, arguments, own});
  };
  definition.made = session.statement_start;
  transaction_.add_portal(name, std::make_shared<Portal>(std::move(definition), engine_->memory()));
}

std::shared_ptr<Portal> Session::portal(std::string_view name) {
  const auto found = transaction_.portals().find(name);
  if (found != transaction_.portals().end()) return found->second.portal;
  throw SqlError(sqlstate::undefined_cursor, R"(cursor "{}" does not exist)", name);
}

Result Session::resume(Portal& portal, int64_t count, const Cancellation& cancellation) {
  check_may_run(portal.definition().prepared->statement);
  engine_->setup()->users().rights_of(login());  // A user who has been removed reads no further.
  return portal.fetch(FetchStatement::Direction::onward, count, with_timeout(cancellation));
}

Result Session::run(const PrepareStatement& statement, const Call& call) {
  add_prepared(statement.name, describe({.statement = statement.select,
                                         .text = statement.text,
                                         .parameter_types = statement.parameter_types,
                                         .is_from_sql = true},
                                        call.cancellation));
  return {"PREPARE"};
}

std::pair<std::shared_ptr<Prepared>, std::vector<Value>> Session::resolve(const ExecuteStatement& statement,
                                                                          const Call& call) const {
  std::shared_ptr<Prepared> named = prepared(statement.name);
  if (!std::holds_alternative<SelectStatement>(named->statement))
    throw not_supported("EXECUTE of anything but a query");
  StatementContext context(call.session, call.cancellation);
  return {named, bind_arguments(context.builder, statement, context.tables, named->parameter_types, call.parameters)};
}

Result Session::run(const ExecuteStatement& statement, const Call& call) {
  const auto [named, arguments] = resolve(statement, call);
  try {
    return dispatch(named->statement, {call.session, arguments, call.cancellation});
  } catch (SqlError& error) {
    error.offset.reset();  // It was in the text of PREPARE.
    throw;
  }
}

Result Session::run(const DeallocateStatement& statement, const Call& /*call*/) {
  if (statement.name.empty()) {
    std::erase_if(prepared_, [](const auto& entry) { return !entry.first.empty(); });
    return {"DEALLOCATE ALL"};
  }
  prepared(statement.name);
  prepared_.erase(statement.name);
  return {"DEALLOCATE"};
}

Result Session::run(const DeclareStatement& statement, const Call& call) {
  if (!statement.options.holds && !is_in_block())
    throw SqlError(sqlstate::no_active_transaction, "DECLARE CURSOR can only be used in transaction blocks");
  const std::vector<TypeId> types = map_to_vector(call.parameters, [](const Value& value) { return value.type().id; });
  std::shared_ptr<Prepared> query = describe({statement.select, statement.text, types}, call.cancellation);
  if (query->parameter_types.size() > types.size())
    throw SqlError(sqlstate::undefined_parameter, "there is no parameter ${}", query->parameter_types.size());
  auto arguments = [&](const Environment&) { return std::vector(call.parameters.begin(), call.parameters.end()); };
  open_portal(statement.name, {.prepared = std::move(query), .options = statement.options}, arguments,
              call.cancellation);
  return {"DECLARE CURSOR"};
}

Result Session::run(const FetchStatement& statement, const Call& call) try {
  const std::shared_ptr<Portal> cursor = portal(statement.cursor);
  if (!std::holds_alternative<SelectStatement>(cursor->definition().prepared->statement))
    throw not_supported("FETCH or MOVE in anything but a query");
  Result result = cursor->fetch(statement.direction, statement.count, call.cancellation);
  result.command = "FETCH";
  result.style = settings().style;
  if (!statement.only_moves) return result;
  size_t rows = 0;
  while (std::optional<Batch> batch = result.next()) rows += batch->rows;
  return {fmt::format("MOVE {}", rows)};
} catch (SqlError& error) {
  error.offset.reset();  // It was in the text of DECLARE.
  throw;
}

Result Session::run(const CloseStatement& statement, const Call& /*call*/) {
  if (statement.cursor.empty()) {
    transaction_.portals().clear();
    return {"CLOSE CURSOR ALL"};
  }
  portal(statement.cursor);
  transaction_.portals().erase(statement.cursor);
  return {"CLOSE CURSOR"};
}

}  // namespace tufa
