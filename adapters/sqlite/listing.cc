#include "adapters/sqlite/listing.h"

#include "adapters/sqlite/catalog.h"
#include "adapters/text_rows.h"
#include "core/types/scalar_text.h"
#include "core/types/text.h"

// The file is local, so a few statements for each table cost little.

namespace tufa::sqlite {
namespace {

using Kind = ListedIndex::Kind;

TextRows about(const Database& database, std::string_view query, const std::string& name) {
  return database.query(fmt::format(fmt::runtime(query), enquote(name, '\'')));
}

void add_columns(const Database& database, ListedTable& table) {
  // The rowid is never NULL, whatever was declared.
  constexpr std::string_view columns = R"(
    SELECT name, lower(type), "notnull" OR pk > 0 AND NOT EXISTS (SELECT 1 FROM pragma_index_list({0}) WHERE origin = 'pk')
    FROM pragma_table_xinfo({0}) WHERE hidden <> 1)";
  for (const TextRow& row : about(database, columns, table.name))
    table.columns.push_back({row[0], type_from(row[1]), !parse_bool(row[2])});
}

// SQLite does not say what an index's expressions or its condition are, so such an index is left out.
void add_indexes(const Database& database, ListedTable& table) {
  ListedIndex key{.kind = Kind::primary_key};
  for (const TextRow& row :
       about(database, "SELECT name FROM pragma_table_info({}) WHERE pk > 0 ORDER BY pk", table.name))
    key.keys.push_back({row[0]});
  if (!key.keys.empty()) table.indexes.push_back(key);

  constexpr std::string_view others =
      R"(SELECT name, "unique", origin FROM pragma_index_list({}) WHERE origin <> 'pk' AND NOT partial)";
  for (const TextRow& row : about(database, others, table.name)) {
    ListedIndex index = row[2] == "u" ? ListedIndex{"", Kind::unique_constraint}
                                      : ListedIndex{row[0], parse_bool(row[1]) ? Kind::unique : Kind::plain};
    for (const TextRow& part :
         about(database, R"(SELECT name, cid < 0, "desc" FROM pragma_index_xinfo({}) WHERE key)", row[0]))
      index.keys.push_back({part[0], parse_bool(part[1]), parse_bool(part[2])});
    if (std::ranges::none_of(index.keys, &ListedIndex::Key::is_expression)) table.indexes.push_back(std::move(index));
  }
}

void add_foreign_keys(const Database& database, ListedTable& table) {
  enum Field { position, target, on_update, on_delete, column, target_column };
  constexpr std::string_view keys =
      R"(SELECT seq, "table", on_update, on_delete, "from", "to" FROM pragma_foreign_key_list({}) ORDER BY id, seq)";
  for (const TextRow& row : about(database, keys, table.name)) {
    if (row[position] == "0") table.foreign_keys.push_back({"", {}, row[target], {}, row[on_update], row[on_delete]});
    table.foreign_keys.back().columns.push_back(row[column]);
    if (!row[target_column].empty()) table.foreign_keys.back().target_columns.push_back(row[target_column]);
  }
}

}  // namespace

Listing list_schema(const Database& database) {
  constexpr const char* tables =
      R"(SELECT name, type = 'view' FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\')";
  return map_to_vector(database.query(tables), [&](const TextRow& row) {
    ListedTable table{row[0], parse_bool(row[1])};
    try {
      add_columns(database, table);
    } catch (const SqlError&) {
      return table;  // A view of a table that is gone, or a virtual table whose module is missing.
    }
    add_indexes(database, table);
    add_foreign_keys(database, table);
    return table;
  });
}

}  // namespace tufa::sqlite
