#include "server/catalog/builtins.h"
#include "server/catalog/definition_text.h"
#include "server/catalog/fillers.h"

// The tables of pg_catalog that tell of the sources' tables.

namespace tufa {
namespace {

using Kind = ListedIndex::Kind;
using MaybeArray = std::optional<ArrayValue>;

/// An int2vector counts from 0, and an array from 1.
ArrayValue numbered_from(const ColumnNumbers& numbers, int32_t first) {
  return ArrayValue::of(TypeId::int2, map_to_vector(numbers, [](int16_t number) { return Datum::of(number); }), first);
}

template <class Convert>
ArrayValue for_each_key(const CatalogRelation& index, Convert convert) {
  std::vector<Datum> items;
  items.reserve(index.keys.size());
  for (size_t i = 0; i < index.keys.size(); ++i) items.push_back(Datum::of(convert(i)));
  return ArrayValue::of(type_of<decltype(convert(0))>, std::move(items), 0);
}

/// The type of an expression is not known.
Type key_type(const CatalogRelation& index, size_t i) {
  return index.keys[i] == 0 ? TypeId::text : index.column(index.keys[i]).type;
}

void pg_namespace(SystemCatalog& catalog, RowSink& out) {
  for (const SystemCatalog::Namespace& space : catalog.namespaces())
    out.add({{"oid", space.oid}, {"nspname", space.name}, {"nspowner", oids::user}});
}

// To PostgreSQL a foreign key is a pair of triggers, and psql looks for one only in a table that has some. DuckDB
// would read a table that has pages by their addresses.
void pg_class(SystemCatalog& catalog, RowSink& out) {
  for_each_relation(catalog, "rvi", [&](const CatalogRelation& relation) {
    const char kind = relation.kind();
    out.add({{"oid", relation.oid},
             {"relname", relation.name},
             {"relnamespace", relation.schema->oid()},
             {"relowner", oids::user},
             {"relam", kind == 'i'   ? access_method(relation.index->method)
                       : kind == 'r' ? oids::heap
                                     : Oid()},
             {"reltuples", relation.listed->rows.value_or(-1)},
             {"relhasindex", !relation.indexes.empty()},
             {"relpersistence", relation.schema->name() == temporary_schema ? 't' : 'p'},
             {"relkind", kind},
             {"relnatts", kind == 'i' ? relation.keys.size() : relation.listed->columns.size()},
             {"relhasrules", kind == 'v'},
             {"relhastriggers", relation.is_in_a_foreign_key},
             {"relispopulated", true},
             {"relreplident", kind == 'r' && relation.schema->oid() != oids::catalog_schema ? 'd' : 'n'}});
  });
}

void pg_attribute(SystemCatalog& catalog, RowSink& out) {
  auto add = [&](Oid relation, size_t number, std::string_view name, Type type, bool nullable) {
    const TypeLayout layout(type.id);
    out.add({{"attrelid", relation},
             {"attname", name},
             {"atttypid", info(type.id).oid},
             {"attstattarget", -1},
             {"attlen", layout.size},
             {"attnum", number},
             {"attndims", is_array(type.id) ? 1 : 0},
             {"attcacheoff", -1},
             {"atttypmod", type.modifier},
             {"attbyval", layout.is_by_value},
             {"attalign", layout.alignment},
             {"attstorage", layout.storage},
             {"attnotnull", !nullable},
             {"attislocal", true},
             {"attcollation", layout.collation}});
  };
  for_each_relation(catalog, "rvi", [&](const CatalogRelation& relation) {
    for (size_t i = 0; i < relation.keys.size(); ++i) {
      const int16_t key = relation.keys[i];
      add(relation.oid, i + 1, key == 0 ? "expr" : std::string_view(relation.column(key).name), key_type(relation, i),
          true);
    }
    if (relation.kind() == 'i') return;
    for (size_t number = 0; const ListedColumn& column : relation.listed->columns)
      add(relation.oid, ++number, column.name, column.type, column.nullable);
  });
}

// PostgreSQL keeps trees for pg_get_expr to print. These are the printed forms already.
void pg_index(SystemCatalog& catalog, RowSink& out) {
  for_each_relation(catalog, "i", [&](const CatalogRelation& relation) {
    const ListedIndex& index = *relation.index;
    std::vector<ListedIndex::Key> expressions = index.keys;
    std::erase_if(expressions, std::not_fn(&ListedIndex::Key::is_expression));
    constexpr int16_t descending_with_nulls_first = 3;
    out.add({{"indexrelid", relation.oid},
             {"indrelid", relation.table->oid},
             {"indnatts", relation.keys.size()},
             {"indnkeyatts", relation.keys.size()},
             {"indisunique", index.kind != Kind::plain},
             {"indisprimary", index.kind == Kind::primary_key},
             {"indimmediate", true},
             {"indisvalid", true},
             {"indisready", true},
             {"indislive", true},
             {"indkey", numbered_from(relation.keys, 0)},
             {"indcollation",
              for_each_key(relation, [&](size_t i) { return TypeLayout(key_type(relation, i).id).collation; })},
             {"indclass", for_each_key(relation, [](size_t) { return oids::default_operator_class; })},
             {"indoption", for_each_key(relation,
                                        [&](size_t i) {
                                          return index.keys[i].descending ? descending_with_nulls_first : int16_t{0};
                                        })},
             {"indexprs", unless_empty(join(expressions, ", ", &ListedIndex::Key::column))},
             {"indpred", unless_empty(index.condition)}});
  });
}

void pg_constraint(SystemCatalog& catalog, RowSink& out) {
  for_each_constraint(catalog, [&](const CatalogConstraint& constraint) {
    const ListedForeignKey* key = constraint.foreign_key;
    auto code_of = [](std::string_view action) {
      return std::ranges::find(key_actions.begin(), key_actions.end() - 1, action, &KeyAction::sql)->code;
    };
    out.add({{"oid", constraint.oid},
             {"conname", constraint.name},
             {"connamespace", constraint.table->schema->oid()},
             {"contype", constraint.kind()},
             {"convalidated", true},
             {"conrelid", constraint.table->oid},
             {"conindid", constraint.index != nullptr ? constraint.index->oid : Oid()},
             {"confrelid", key != nullptr ? constraint.target->oid : Oid()},
             {"confupdtype", key != nullptr ? code_of(key->on_update) : ' '},
             {"confdeltype", key != nullptr ? code_of(key->on_delete) : ' '},
             {"confmatchtype", key != nullptr ? 's' : ' '},
             {"conislocal", true},
             {"connoinherit", true},
             {"conkey", numbered_from(constraint.columns, 1)},
             {"confkey", key != nullptr ? MaybeArray(numbered_from(constraint.target_columns, 1)) : std::nullopt}});
  });
}

void pg_description(SystemCatalog& catalog, RowSink& out) {
  for_each_relation(catalog, "rvi", [&](const CatalogRelation& relation) {
    auto add = [&](int number, const std::string& comment) {
      if (!comment.empty())
        out.add(
            {{"objoid", relation.oid}, {"classoid", oids::pg_class}, {"objsubid", number}, {"description", comment}});
    };
    add(0, relation.comment());
    if (relation.kind() == 'i') return;
    for (int number = 0; const ListedColumn& column : relation.listed->columns) add(++number, column.comment);
  });
}

void pg_tables(SystemCatalog& catalog, RowSink& out) {
  for_each_relation(catalog, "r", [&](const CatalogRelation& table) {
    out.add({{"schemaname", table.schema->name()},
             {"tablename", table.name},
             {"tableowner", catalog.login().user},
             {"hasindexes", !table.indexes.empty()},
             {"hasrules", false},
             {"hastriggers", table.is_in_a_foreign_key},
             {"rowsecurity", false}});
  });
}

void pg_views(SystemCatalog& catalog, RowSink& out) {
  for_each_relation(catalog, "v", [&](const CatalogRelation& view) {
    out.add({{"schemaname", view.schema->name()},
             {"viewname", view.name},
             {"viewowner", catalog.login().user},
             {"definition", catalog.view_definition(view)}});
  });
}

void pg_indexes(SystemCatalog& catalog, RowSink& out) {
  for_each_relation(catalog, "i", [&](const CatalogRelation& index) {
    out.add({{"schemaname", index.schema->name()},
             {"tablename", index.table->name},
             {"indexname", index.name},
             {"indexdef", index_definition(catalog, index, false)}});
  });
}

// A view is a rule, to PostgreSQL.
void pg_rewrite(SystemCatalog& catalog, RowSink& out) {
  for_each_relation(catalog, "v", [&](const CatalogRelation& view) {
    out.add({{"oid", view.oid},
             {"rulename", "_RETURN"},
             {"ev_class", view.oid},
             {"ev_type", '1'},
             {"ev_enabled", 'O'},
             {"is_instead", true}});
  });
}

// Tufa keeps no counts, but some tools find tables through the views that would have them.

void table_statistics(SystemCatalog& catalog, RowSink& out) {
  for_each_relation(catalog, "r", [&](const CatalogRelation& table) {
    const std::optional<double> rows = table.listed->rows;
    if (table.oid < Oid{oids::first_of_users}) return;
    out.add({{"relid", table.oid},
             {"schemaname", table.schema->name()},
             {"relname", table.name},
             {"n_live_tup", rows ? std::optional(static_cast<int64_t>(*rows)) : std::nullopt}});
  });
}

void table_io_statistics(SystemCatalog& catalog, RowSink& out) {
  for_each_relation(catalog, "r", [&](const CatalogRelation& table) {
    if (table.oid >= Oid{oids::first_of_users})
      out.add({{"relid", table.oid}, {"schemaname", table.schema->name()}, {"relname", table.name}});
  });
}

void index_statistics(SystemCatalog& catalog, RowSink& out) {
  for_each_relation(catalog, "i", [&](const CatalogRelation& index) {
    out.add({{"relid", index.table->oid},
             {"indexrelid", index.oid},
             {"schemaname", index.schema->name()},
             {"relname", index.table->name},
             {"indexrelname", index.name}});
  });
}

constexpr auto fillers = std::to_array<Filler>({
    {"pg_attribute", pg_attribute},
    {"pg_class", pg_class},
    {"pg_constraint", pg_constraint},
    {"pg_description", pg_description},
    {"pg_index", pg_index},
    {"pg_indexes", pg_indexes},
    {"pg_namespace", pg_namespace},
    {"pg_rewrite", pg_rewrite},
    {"pg_stat_all_indexes", index_statistics},
    {"pg_stat_all_tables", table_statistics},
    {"pg_stat_user_indexes", index_statistics},
    {"pg_stat_user_tables", table_statistics},
    {"pg_statio_all_tables", table_io_statistics},
    {"pg_statio_user_tables", table_io_statistics},
    {"pg_tables", pg_tables},
    {"pg_views", pg_views},
});

}  // namespace

Fillers relation_fillers() { return fillers; }

}  // namespace tufa
