#include "server/engine/temporary_views.h"

#include "core/lists.h"
#include "core/polling.h"
#include "server/engine/session_limits.h"
#include "server/engine/statement_context.h"

namespace tufa {

std::vector<View> create_view(const CreateViewStatement& statement, const SessionView& session,
                              const Cancellation& cancellation) {
  std::vector<View> views = *session.temporary_views;
  auto existing = std::ranges::find(views, statement.name, &View::name);
  if (existing != views.end() && !statement.replaces)
    throw SqlError(sqlstate::duplicate_table, R"(relation "{}" already exists)", statement.name);

  if (existing == views.end()) session_limits::temporary_views.check(views.size());
  StatementContext context(session, cancellation);
  const PollingScope polling(cancellation);
  const Query query = bind_statement(context.builder, statement.select, context.tables);
  if (query.is_stream) throw stream_in_a_view();
  std::vector<std::string> names = query.names;
  if (statement.column_names.size() > names.size())
    throw SqlError(sqlstate::syntax_error, "CREATE VIEW specifies more column names than columns");
  std::ranges::copy(statement.column_names, names.begin());
  for (const std::string& name : names) {
    if (std::ranges::count(names, name) > 1)
      throw SqlError(sqlstate::duplicate_column, R"(column "{}" specified more than once)", name);
  }
  View view{statement.name, statement.column_names, statement.select, context.tables.temporary_views_named(),
            session.settings->search_path};
  (existing != views.end() ? *existing : views.emplace_back()) = std::move(view);
  return views;
}

std::vector<View> drop_views(const DropViewStatement& statement, const SessionView& session) {
  std::vector<View> views = *session.temporary_views;
  std::vector<std::string> doomed = statement.names;
  for (size_t i = 0; i < doomed.size(); ++i) {
    if (std::ranges::count(views, doomed[i], &View::name) == 0 && !statement.may_be_missing) {
      throw SqlError(sqlstate::undefined_table, R"(view "{}" does not exist)", doomed[i])
          .with_hint("Only temporary views can be dropped.");
    }
    for (const View& view : views) {
      if (!contains(view.temporary_views, doomed[i]) || contains(doomed, view.name)) continue;
      if (!statement.cascades) {
        throw SqlError(sqlstate::dependent_objects_still_exist, "cannot drop view {} because view {} depends on it",
                       doomed[i], view.name)
            .with_hint("Use DROP ... CASCADE to drop the dependent objects too.");
      }
      doomed.push_back(view.name);
    }
  }
  std::erase_if(views, [&](const View& view) { return contains(doomed, view.name); });
  return views;
}

}  // namespace tufa
