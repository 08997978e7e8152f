#include "server/catalog/builtins.h"
#include "server/catalog/fillers.h"
#include "server/catalog/system_tables.h"
#include "server/catalog/type_measures.h"

// The tables of information_schema.

namespace tufa {
namespace {

using MaybeText = std::optional<std::string_view>;

void information_schema_catalog_name(SystemCatalog& catalog, RowSink& out) {
  out.add({{"catalog_name", catalog.login().database}});
}

void character_sets(SystemCatalog& catalog, RowSink& out) {
  out.add({{"character_set_name", "UTF8"},
           {"character_repertoire", "UCS"},
           {"form_of_use", "UTF8"},
           {"default_collate_catalog", catalog.login().database}});
}

void schemata(SystemCatalog& catalog, RowSink& out) {
  for (const SystemCatalog::Namespace& space : catalog.namespaces())
    out.add({{"catalog_name", catalog.login().database},
             {"schema_name", space.name},
             {"schema_owner", catalog.login().user}});
}

void tables(SystemCatalog& catalog, RowSink& out) {
  for_each_relation(catalog, "rv", [&](const CatalogRelation& table) {
    const std::string& schema = table.schema->name();
    out.add({{"table_catalog", catalog.login().database},
             {"table_schema", schema},
             {"table_name", table.name},
             {"table_type", schema == temporary_schema ? "LOCAL TEMPORARY"
                            : table.kind() == 'v'      ? "VIEW"
                                                       : "BASE TABLE"},
             {"is_insertable_into", "NO"},
             {"is_typed", "NO"}});
  });
}

void views(SystemCatalog& catalog, RowSink& out) {
  for_each_relation(catalog, "v", [&](const CatalogRelation& view) {
    out.add({{"table_catalog", catalog.login().database},
             {"table_schema", view.schema->name()},
             {"table_name", view.name},
             {"view_definition", catalog.view_definition(view)},
             {"check_option", "NONE"},
             {"is_updatable", "NO"},
             {"is_insertable_into", "NO"},
             {"is_trigger_updatable", "NO"},
             {"is_trigger_deletable", "NO"},
             {"is_trigger_insertable_into", "NO"}});
  });
}

void columns(SystemCatalog& catalog, RowSink& out) {
  const std::string& database = catalog.login().database;
  for_each_relation(catalog, "rv", [&](const CatalogRelation& table) {
    for (int number = 0; const ListedColumn& column : table.listed->columns) {
      const TypeId type = column.type.id;
      const TypeMeasures measures(column.type);
      const std::string fields = type == TypeId::interval ? to_upper(interval_suffix(column.type.modifier)) : "";
      ++number;
      out.add({{"table_catalog", database},
               {"table_schema", table.schema->name()},
               {"table_name", table.name},
               {"column_name", column.name},
               {"ordinal_position", number},
               {"is_nullable", column.nullable ? "YES" : "NO"},
               {"data_type", is_array(as_array(type)) ? "ARRAY" : info(type).sql_name},
               {"character_maximum_length", measures.characters},
               {"character_octet_length", measures.bytes},
               {"numeric_precision", measures.precision},
               {"numeric_precision_radix", measures.radix},
               {"numeric_scale", measures.scale},
               {"datetime_precision", measures.second_decimals},
               {"interval_type", fields.starts_with(' ') ? MaybeText(trim_space(fields)) : std::nullopt},
               {"udt_catalog", database},
               {"udt_schema", catalog_schema},
               {"udt_name", info(type).name},
               {"dtd_identifier", number},
               {"is_self_referencing", "NO"},
               {"is_identity", "NO"},
               {"identity_cycle", "NO"},
               {"is_generated", "NEVER"},
               {"is_updatable", "NO"}});
    }
  });
}

void table_privileges(SystemCatalog& catalog, RowSink& out) {
  for_each_relation(catalog, "rv", [&](const CatalogRelation& table) {
    out.add({{"grantor", catalog.login().user},
             {"grantee", catalog.login().user},
             {"table_catalog", catalog.login().database},
             {"table_schema", table.schema->name()},
             {"table_name", table.name},
             {"privilege_type", "SELECT"},
             {"is_grantable", "NO"},
             {"with_hierarchy", "YES"}});
  });
}

void table_constraints(SystemCatalog& catalog, RowSink& out) {
  const std::string& database = catalog.login().database;
  for_each_constraint(catalog, [&](const CatalogConstraint& constraint) {
    const std::string& schema = constraint.table->schema->name();
    const char kind = constraint.kind();
    out.add({{"constraint_catalog", database},
             {"constraint_schema", schema},
             {"constraint_name", constraint.name},
             {"table_catalog", database},
             {"table_schema", schema},
             {"table_name", constraint.table->name},
             {"constraint_type", kind == 'p'   ? "PRIMARY KEY"
                                 : kind == 'u' ? "UNIQUE"
                                               : "FOREIGN KEY"},
             {"is_deferrable", "NO"},
             {"initially_deferred", "NO"},
             {"enforced", "YES"},
             {"nulls_distinct", kind == 'u' ? MaybeText("YES") : std::nullopt}});
  });
}

std::optional<int64_t> position_in_target_key(const CatalogConstraint& constraint, size_t i) {
  if (constraint.foreign_key == nullptr || constraint.index == nullptr) return std::nullopt;
  const ColumnNumbers& keys = constraint.index->keys;
  return std::ranges::find(keys, constraint.target_columns[i]) - keys.begin() + 1;
}

void key_column_usage(SystemCatalog& catalog, RowSink& out) {
  const std::string& database = catalog.login().database;
  for_each_constraint(catalog, [&](const CatalogConstraint& constraint) {
    const CatalogRelation& table = *constraint.table;
    for (size_t i = 0; i < constraint.columns.size(); ++i) {
      out.add({{"constraint_catalog", database},
               {"constraint_schema", table.schema->name()},
               {"constraint_name", constraint.name},
               {"table_catalog", database},
               {"table_schema", table.schema->name()},
               {"table_name", table.name},
               {"column_name", table.column(constraint.columns[i]).name},
               {"ordinal_position", i + 1},
               {"position_in_unique_constraint", position_in_target_key(constraint, i)}});
    }
  });
}

// For a foreign key, these are its target's.
void constraint_column_usage(SystemCatalog& catalog, RowSink& out) {
  const std::string& database = catalog.login().database;
  for_each_constraint(catalog, [&](const CatalogConstraint& constraint) {
    const bool is_foreign = constraint.foreign_key != nullptr;
    const CatalogRelation& table = is_foreign ? *constraint.target : *constraint.table;
    for (int16_t number : is_foreign ? constraint.target_columns : constraint.columns) {
      out.add({{"table_catalog", database},
               {"table_schema", table.schema->name()},
               {"table_name", table.name},
               {"column_name", table.column(number).name},
               {"constraint_catalog", database},
               {"constraint_schema", table.schema->name()},
               {"constraint_name", constraint.name}});
    }
  });
}

void referential_constraints(SystemCatalog& catalog, RowSink& out) {
  const std::string& database = catalog.login().database;
  for_each_constraint(catalog, [&](const CatalogConstraint& constraint) {
    if (constraint.foreign_key == nullptr) return;
    const std::string& schema = constraint.table->schema->name();
    const bool is_unique =
        constraint.index != nullptr && constraint.index->index->kind >= ListedIndex::Kind::unique_constraint;
    auto if_unique = [&](std::string_view text) { return is_unique ? MaybeText(text) : std::nullopt; };
    out.add({{"constraint_catalog", database},
             {"constraint_schema", schema},
             {"constraint_name", constraint.name},
             {"unique_constraint_catalog", if_unique(database)},
             {"unique_constraint_schema", if_unique(schema)},
             {"unique_constraint_name", is_unique ? MaybeText(constraint.index->name) : std::nullopt},
             {"match_option", "NONE"},
             {"update_rule", constraint.foreign_key->on_update},
             {"delete_rule", constraint.foreign_key->on_delete}});
  });
}

constexpr auto fillers = std::to_array<Filler>({
    {"character_sets", character_sets},
    {"columns", columns},
    {"constraint_column_usage", constraint_column_usage},
    {"information_schema_catalog_name", information_schema_catalog_name},
    {"key_column_usage", key_column_usage},
    {"referential_constraints", referential_constraints},
    {"role_table_grants", table_privileges},
    {"schemata", schemata},
    {"table_constraints", table_constraints},
    {"table_privileges", table_privileges},
    {"tables", tables},
    {"views", views},
});

}  // namespace

Fillers standard_fillers() { return fillers; }

}  // namespace tufa
