#include "server/engine/config_entry.h"

// [users.NAME] and its grants.

namespace tufa::config_file {
namespace {

/// true, false, or a list of columns.
void grant_table(const Entry& entry, const std::string& source, const std::string& schema, Grants& grants) {
  if (!entry.is_list())
    return grants.add(source, schema, entry.name(), entry.flag() ? Grants::Columns() : std::set<std::string>());
  const std::vector<std::string> columns = entry.texts();
  if (contains(columns, Grants::all_tables)) entry.fail(bad("for all columns, write true"));
  grants.add(source, schema, entry.name(), std::set(columns.begin(), columns.end()));
}

void grant_views(const Entry& schema, const Config& config, Grants& grants) {
  std::vector<std::string> names = map_to_vector(config.views, &View::name);
  names.emplace_back(Grants::all_tables);
  schema.allow_only(names);
  for (const Entry& view : schema.children()) {
    view.flag();  // To hold some of its columns back, make another view.
    grant_table(view, schema.name(), "", grants);
  }
}

Grants read_grants(const Entry& table, const Config& config) {
  table.allow_only(concatenated(map_to_vector(config.sources, &SourceConfig::name), {config.views_schema()}));
  Grants grants;
  for (const Entry& source : table.children()) {
    if (!source.is_table()) {
      if (source.flag()) grants.add(source.name(), "", std::string(Grants::all_tables));
    } else if (source.name() == config.views_schema()) {
      grant_views(source, config, grants);
    } else {
      for (const Entry& entry : source.children()) {
        if (!entry.is_table()) grant_table(entry, source.name(), "", grants);
        for (const Entry& inner : entry.is_table() ? entry.children() : std::vector<Entry>())
          grant_table(inner, source.name(), entry.name(), grants);
      }
    }
  }
  return grants;
}

}  // namespace

User read_user(const Entry& table, const Config& config) {
  table.check([&] { check_name(table.name(), "user"); });
  table.allow_only({"password", "password_file", "admin", "grants"});
  User user{.name = table.name()};
  for (const Entry& entry : table.children()) {
    if (entry.name() == "admin") user.is_admin = entry.flag();
    if (entry.name() == "grants") user.grants = read_grants(entry, config);
    if (!entry.name().starts_with("password")) continue;
    if (user.password) entry.fail(bad("there is a password already"));
    const std::string text = entry.name() == "password" ? entry.text() : entry.file_content();
    user.password =
        entry.or_fail(Verifier::parse(trim_space(text)), "what `tufa password` prints, and not the password itself");
  }
  if (user.is_admin && table.find("grants")) table.fail(bad("an admin reads everything, so it can have no grants"));
  return user;
}

}  // namespace tufa::config_file
