#include "server/engine/temporary_views.h"

#include "core/lists.h"
#include "server/engine/table_finder.h"

namespace tufa {

void TemporaryViews::create(const CreateViewStatement& statement, Engine& engine, const Settings& settings,
                            const Cancellation& cancellation) {
  auto existing = std::ranges::find(views_, statement.name, &View::name);
  if (existing != views_.end() && !statement.replaces)
    throw SqlError(sqlstate::duplicate_table, R"(relation "{}" already exists)", statement.name);

  TableFinder tables(engine, settings, views_, cancellation);
  Builder b({settings.time_zone, current_instant()});
  std::vector<std::string> names = bind_statement(b, statement.select, tables).names;
  if (statement.column_names.size() > names.size())
    throw SqlError(sqlstate::syntax_error, "CREATE VIEW specifies more column names than columns");
  std::ranges::copy(statement.column_names, names.begin());
  for (const std::string& name : names) {
    if (std::ranges::count(names, name) > 1)
      throw SqlError(sqlstate::duplicate_column, R"(column "{}" specified more than once)", name);
  }
  View view{statement.name, statement.column_names, statement.select, tables.temporary_views_named(),
            settings.search_path};
  (existing != views_.end() ? *existing : views_.emplace_back()) = std::move(view);
}

void TemporaryViews::drop(const DropViewStatement& statement) {
  std::vector<std::string> doomed = statement.names;
  for (size_t i = 0; i < doomed.size(); ++i) {
    if (std::ranges::count(views_, doomed[i], &View::name) == 0 && !statement.may_be_missing) {
      throw SqlError(sqlstate::undefined_table, R"(view "{}" does not exist)", doomed[i])
          .with_hint("Only temporary views can be dropped.");
    }
    for (const View& view : views_) {
      if (!contains(view.temporary_views, doomed[i]) || contains(doomed, view.name)) continue;
      if (!statement.cascades) {
        throw SqlError(sqlstate::dependent_objects_still_exist, "cannot drop view {} because view {} depends on it",
                       doomed[i], view.name)
            .with_hint("Use DROP ... CASCADE to drop the dependent objects too.");
      }
      doomed.push_back(view.name);
    }
  }
  std::erase_if(views_, [&](const View& view) { return contains(doomed, view.name); });
}

}  // namespace tufa
