#include "server/catalog/functions.h"

// Functions about things that Tufa has none of, such as triggers. Each answers as PostgreSQL does for an OID that it
// does not know.

namespace tufa {
namespace {

using enum TypeId;

struct Signature {
  std::string_view name;
  std::vector<TypeId> parameters;
  TypeId result;
  std::vector<Function::Field> fields;
};

}  // namespace

void add_absent_objects(Functions& functions) {
  const std::vector<Signature> giving_null{
      {"acldefault", {internal_char, oid}, array_of(text)},
      {"inet_client_addr", {}, text},
      {"inet_client_port", {}, int4},
      {"inet_server_addr", {}, text},
      {"inet_server_port", {}, int4},
      {"pg_blocking_pids", {int4}, array_of(int4)},
      {"pg_conversion_is_visible", {oid}, boolean},
      {"pg_get_function_arg_default", {oid, int4}, text},
      {"pg_get_function_sqlbody", {oid}, text},
      {"pg_get_functiondef", {oid}, text},
      {"pg_get_partition_constraintdef", {oid}, text},
      {"pg_get_partkeydef", {oid}, text},
      {"pg_get_replica_identity_index", {regclass}, regclass},
      {"pg_get_ruledef", {oid}, text},
      {"pg_get_ruledef", {oid, boolean}, text},
      {"pg_get_serial_sequence", {text, text}, text},
      {"pg_get_statisticsobjdef", {oid}, text},
      {"pg_get_statisticsobjdef_columns", {oid}, text},
      {"pg_get_statisticsobjdef_expressions", {oid}, array_of(text)},
      {"pg_get_triggerdef", {oid}, text},
      {"pg_get_triggerdef", {oid, boolean}, text},
      {"pg_last_wal_receive_lsn", {}, text},
      {"pg_last_wal_replay_lsn", {}, text},
      {"pg_last_xact_replay_timestamp", {}, timestamptz},
      {"pg_operator_is_visible", {oid}, boolean},
      {"pg_opfamily_is_visible", {oid}, boolean},
      {"pg_partition_root", {regclass}, regclass},
      {"pg_relation_filenode", {regclass}, oid},
      {"pg_relation_filepath", {regclass}, text},
      {"pg_sequence_last_value", {regclass}, int8},
      {"pg_statistics_obj_is_visible", {oid}, boolean},
      {"pg_tablespace_size", {oid}, int8},
      {"pg_ts_config_is_visible", {oid}, boolean},
      {"pg_ts_dict_is_visible", {oid}, boolean},
      {"pg_ts_parser_is_visible", {oid}, boolean},
      {"pg_ts_template_is_visible", {oid}, boolean},
      {"shobj_description", {oid, name}, text},
      {"txid_current_if_assigned", {}, int8},
  };
  const std::vector<Signature> giving_no_rows{
      {"aclexplode",
       {array_of(text)},
       record,
       {{"grantor", oid}, {"grantee", oid}, {"privilege_type", text}, {"is_grantable", boolean}}},
      {"pg_available_extension_versions",
       {},
       record,
       {{"name", name},
        {"version", text},
        {"superuser", boolean},
        {"trusted", boolean},
        {"relocatable", boolean},
        {"schema", name},
        {"requires", array_of(name)},
        {"comment", text}}},
      {"pg_available_extensions", {}, record, {{"name", name}, {"default_version", text}, {"comment", text}}},
      {"pg_listening_channels", {}, text},
      {"pg_options_to_table", {array_of(text)}, record, {{"option_name", text}, {"option_value", text}}},
      {"pg_partition_ancestors", {regclass}, regclass, {{"relid", regclass}}},
      {"pg_partition_tree",
       {regclass},
       record,
       {{"relid", regclass}, {"parentrelid", regclass}, {"isleaf", boolean}, {"level", int4}}},
  };
  auto add = [&](const Signature& each) -> Function& {
    return functions.add({.name = std::string(each.name),
                          .parameters = each.parameters,
                          .result = each.result,
                          .raises = Raises::never,
                          .fields = each.fields});
  };
  for (const Signature& each : giving_null)
    add(each).kernel = [](const Invocation& call) { return Column::nulls(call.result.id, call.rows); };
  for (const Signature& each : giving_no_rows)
    add(each).make_generator = [](const Invocation& /*call*/, size_t /*row*/) -> Generator {
      return [](Vector&) { return false; };
    };
}

}  // namespace tufa
