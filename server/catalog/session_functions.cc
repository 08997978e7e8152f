#include "core/functions/strict.h"
#include "core/lists.h"
#include "server/catalog/functions.h"
#include "server/catalog/system_reader.h"
#include "server/catalog/system_tables.h"
#include "server/engine/session.h"

// Functions that tell of the session, or act on it.

namespace tufa {
namespace {

using enum TypeId;
using Void = TypedString<void_result>;
using Namespace = SystemCatalog::Namespace;

const SessionView& session_of(Call call) { return SystemCatalog::of(call).session(); }

Void sleep_for(Call call, double seconds) {
  constexpr double longest = 1e9;
  const std::chrono::duration<double> span(seconds > 0 ? std::min(seconds, longest) : 0);
  SystemCatalog::of(call).cancellation().sleep_for(std::chrono::ceil<Cancellation::Clock::duration>(span));
  return {};
}

// Those of pg_settings. Reading them from there would have every start of Tufa read the whole catalog.
constexpr auto setting_fields = std::to_array<std::pair<std::string_view, TypeId>>({{"name", text},
                                                                                    {"setting", text},
                                                                                    {"unit", text},
                                                                                    {"category", text},
                                                                                    {"short_desc", text},
                                                                                    {"extra_desc", text},
                                                                                    {"context", text},
                                                                                    {"vartype", text},
                                                                                    {"source", text},
                                                                                    {"min_val", text},
                                                                                    {"max_val", text},
                                                                                    {"enumvals", array_of(text)},
                                                                                    {"boot_val", text},
                                                                                    {"reset_val", text},
                                                                                    {"sourcefile", text},
                                                                                    {"sourceline", int4},
                                                                                    {"pending_restart", boolean}});

std::vector<Record> settings_as_records(SystemCatalog& catalog) {
  const TablePtr table = find_system_table(catalog_schema, "pg_settings");
  auto all_of = [](const TableColumn& column) { return ColumnInfo{column.name, column.type, &column}; };
  const StreamPtr rows = read_system_table(catalog, {{table}, map_to_vector(table->columns, all_of)});
  std::vector<Record> records;
  while (std::optional<Batch> batch = rows->next()) {
    for (size_t row = 0; row < batch->rows; ++row) {
      Record& setting = records.emplace_back();
      for (const Column& column : batch->columns)
        setting.fields.push_back({table->columns[setting.fields.size()].name, Datum::at(column, row)});
    }
  }
  return records;
}

void add_identity(Functions& functions) {
  functions.total("version", [](Call call) {
    return fmt::format("PostgreSQL {}, 64-bit", session_of(call).settings->show("server_version").value);
  });
  functions.total("current_database", [](Call call) { return Name(SystemCatalog::of(call).login().database); });
  functions.total("current_user", [](Call call) { return Name(SystemCatalog::of(call).login().user); });
  functions.alias("session_user", "current_user");
  functions.total("pg_get_userbyid", [](Call call, Oid user) {
    return Owned<Name>(user == oids::user ? SystemCatalog::of(call).login().user
                                          : fmt::format("unknown (OID={})", static_cast<uint32_t>(user)));
  });
  functions.total("current_schema", [](Call call) {
    const std::vector<Namespace*> path = SystemCatalog::of(call).path(false);
    return path.empty() ? std::nullopt : std::optional(Name(path[0]->name));
  });
  functions.total("current_schemas", [](Call call, bool with_implicit) {
    auto name_of = [](const Namespace* space) { return Datum::of(space->name, name); };
    return ArrayOf<name>{ArrayValue::of(name, map_to_vector(SystemCatalog::of(call).path(with_implicit), name_of))};
  });
  functions.total("pg_my_temp_schema", [](Call call) {
    const SessionView& session = session_of(call);
    return session.temporary_views->empty() ? Oid() : session.engine.directory().oid_of_schema(temporary_schema);
  });
  functions.total("pg_is_other_temp_schema", [](Oid /*schema*/) { return false; });
  functions.total("pg_backend_pid", [](Call call) { return session_of(call).session.backend().key().process; });
  functions.total("pg_postmaster_start_time", [](Call call) { return session_of(call).engine.began(); });
  functions.total("pg_conf_load_time", [](Call call) { return session_of(call).setup->made(); });
  functions.total("pg_is_in_recovery", [] { return false; });
  functions.alias("pg_is_wal_replay_paused", "pg_is_in_recovery");
  functions.total("host", [](Text address) { return address.substr(0, address.find('/')); });  // An inet is text here.
  functions.total("txid_current", [](Call call) { return ticks(call.environment.occasion().now); });
}

void add_encodings(Functions& functions) {
  functions.total("getdatabaseencoding", [] { return Name("UTF8"); });
  functions.total("pg_client_encoding",
                  [](Call call) { return Owned<Name>(session_of(call).settings->show("client_encoding").value); });
  functions.total("pg_encoding_to_char", [](int32_t encoding) {
    return Name(encoding == utf8_encoding ? "UTF8" : encoding == 0 ? "SQL_ASCII" : "");
  });
  functions.total("pg_char_to_encoding", [](Name encoding) {
    return equals_ignoring_case(encoding, "UTF8")        ? utf8_encoding
           : equals_ignoring_case(encoding, "SQL_ASCII") ? 0
                                                         : -1;
  });
}

void add_settings(Functions& functions) {
  functions
      .strict("current_setting",
              [](Call call, Text setting, bool may_be_missing) {
                const Settings& settings = *session_of(call).settings;
                return may_be_missing && !settings.find(setting) ? std::nullopt
                                                                 : std::optional(settings.show(setting).value);
              })
      .with_defaults({{"missing_ok", "false"}});
  functions
      .strict("set_config",
              [](Call call, Text setting, std::optional<Text> value, std::optional<bool> is_local) {
                Session& session = session_of(call).session;
                session.set(setting, value, is_local.value_or(false));
                return session.settings().show(setting).value;
              })
      .is_volatile = true;
  Function& show_all = functions.total(
      "pg_show_all_settings", [](Call call) { return Set<Record>(settings_as_records(SystemCatalog::of(call))); });
  for (const auto& [field, type] : setting_fields) show_all.fields.push_back({std::string(field), type});
}

void add_actions(Functions& functions) {
  functions.strict("pg_sleep", [](Call call, double seconds) { return sleep_for(call, seconds); }).is_volatile = true;
  functions
      .strict("pg_sleep_for",
              [](Call call, Interval span) {
                return sleep_for(call, static_cast<double>(span.span()) / micros_per_second);
              })
      .is_volatile = true;
  functions
      .strict("pg_cancel_backend",
              [](Call call, int32_t process) {
                SystemCatalog& catalog = SystemCatalog::of(call);
                const bool found = catalog.session().engine.backends().cancel(process, catalog.rights());
                catalog.cancellation().check();
                return found;
              })
      .is_volatile = true;
  functions.total("pg_advisory_unlock_all", [] { return Void(); });  // Pools call it. No session holds any lock.
}

// What `tufa admin` does, for those who have only SQL.
void add_administration(Functions& functions) {
  auto cancel = [](Call call, int64_t id) {
    const bool found = session_of(call).engine.history().cancel(id, session_of(call).rights);
    SystemCatalog::of(call).cancellation().check();
    return found;
  };
  auto refresh = [](Call call, Text source) {
    session_of(call).rights.require_admin();
    return static_cast<int64_t>(
        session_of(call).setup->source(source).refresh_catalog(SystemCatalog::of(call).cancellation()));
  };
  auto reload = [](Call call) {
    session_of(call).rights.require_admin();
    session_of(call).engine.reload(session_of(call).rights.user);
    return true;
  };
  functions.strict("tufa_cancel_query", cancel).is_volatile = true;
  functions.strict("tufa_refresh", refresh).is_volatile = true;
  functions.strict("pg_reload_conf", reload).is_volatile = true;
}

}  // namespace

void add_session_functions(Functions& functions) {
  add_identity(functions);
  add_encodings(functions);
  add_settings(functions);
  add_actions(functions);
  add_administration(functions);
}

}  // namespace tufa
