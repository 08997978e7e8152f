#include "core/quantities.h"
#include "server/catalog/fillers.h"
#include "server/engine/session.h"

// The tables that tell of sessions. There is one database and one role: those that the client has named.

namespace tufa {
namespace {

void pg_database(SystemCatalog& catalog, RowSink& out) {
  const Settings& settings = *catalog.session().settings;
  out.add({{"oid", oids::database},
           {"datname", catalog.login().database},
           {"datdba", oids::user},
           {"encoding", utf8_encoding},
           {"datlocprovider", 'c'},
           {"datallowconn", true},
           {"datconnlimit", -1},
           {"dattablespace", oids::default_tablespace},
           {"datcollate", settings.show("lc_collate").value},
           {"datctype", settings.show("lc_ctype").value}});
}

void pg_roles(SystemCatalog& catalog, RowSink& out) {
  out.add({{"oid", oids::user},
           {"rolname", catalog.login().user},
           {"rolsuper", false},
           {"rolinherit", true},
           {"rolcreaterole", false},
           {"rolcreatedb", false},
           {"rolcanlogin", true},
           {"rolreplication", false},
           {"rolconnlimit", -1},
           {"rolpassword", "********"},
           {"rolbypassrls", false}});
}

void pg_user(SystemCatalog& catalog, RowSink& out) {
  out.add({{"usename", catalog.login().user},
           {"usesysid", oids::user},
           {"usecreatedb", false},
           {"usesuper", false},
           {"userepl", false},
           {"usebypassrls", false},
           {"passwd", "********"}});
}

void pg_settings(SystemCatalog& catalog, RowSink& out) {
  for (const Settings::Shown& shown : catalog.session().settings->show_all()) {
    const bool is_duration = shown.type == "duration";
    auto plain = [&](const std::string& value) {
      const auto duration = is_duration ? parse_duration(value, "ms") : std::nullopt;
      return duration ? std::to_string(duration->count()) : value;
    };
    const std::string initial = catalog.session().session.initial_settings().show(shown.name).value;
    out.add({{"name", shown.name},
             {"setting", plain(shown.value)},
             {"unit", is_duration ? std::optional("ms") : std::nullopt},
             {"category", shown.is_fixed ? "Preset Options" : "Client Connection Defaults"},
             {"short_desc", shown.description},
             {"context", shown.is_fixed ? "internal" : "user"},
             {"vartype", is_duration ? "integer" : shown.type},
             {"source", shown.value == initial ? "default" : "session"},
             {"boot_val", plain(initial)},
             {"reset_val", plain(initial)},
             {"pending_restart", false}});
  }
}

void pg_stat_activity(SystemCatalog& catalog, RowSink& out) {
  for (const Activity& each : catalog.session().engine.backends().activities(catalog.rights())) {
    out.add({{"datid", oids::database},
             {"datname", each.login.database},
             {"pid", each.process},
             {"usesysid", each.login.user == catalog.login().user ? std::optional(oids::user) : std::nullopt},
             {"usename", each.login.user},
             {"application_name", each.application},
             {"backend_start", each.began},
             {"query_start", each.query_start},
             {"state", each.state},
             {"query", each.query},
             {"backend_type", "client backend"}});
  }
}

void pg_prepared_statements(SystemCatalog& catalog, RowSink& out) {
  for (const auto& [name, prepared] : catalog.session().session.prepared_statements()) {
    if (name.empty()) continue;
    const std::string types = join(prepared->parameter_oids, ",", [](uint32_t type) { return std::to_string(type); });
    out.add({{"name", name},
             {"statement", prepared->text},
             {"prepare_time", prepared->made},
             {"parameter_types", "{" + types + "}"},
             {"from_sql", prepared->is_from_sql}});
  }
}

void pg_cursors(SystemCatalog& catalog, RowSink& out) {
  for (const auto& [name, entry] : catalog.session().session.transaction().portals()) {
    const Portal::Definition& cursor = entry.portal->definition();
    out.add({{"name", name},
             {"statement", cursor.prepared->text},
             {"is_holdable", cursor.options.holds},
             {"is_binary", cursor.options.is_binary},
             {"is_scrollable", cursor.options.scrolls.value_or(false)},
             {"creation_time", cursor.made}});
  }
}

constexpr auto fillers = std::to_array<Filler>({
    {"pg_cursors", pg_cursors},
    {"pg_database", pg_database},
    {"pg_prepared_statements", pg_prepared_statements},
    {"pg_roles", pg_roles},
    {"pg_settings", pg_settings},
    {"pg_stat_activity", pg_stat_activity},
    {"pg_user", pg_user},
});

}  // namespace

Fillers session_fillers() { return fillers; }

}  // namespace tufa
