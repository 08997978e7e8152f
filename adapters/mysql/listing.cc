#include "adapters/mysql/listing.h"

#include "adapters/listing_builder.h"
#include "adapters/mysql/columns.h"
#include "core/types/scalar_text.h"
#include "core/types/text.h"

// Five queries, however many tables there are. MariaDB is slow to join the views that they read, so none does.

namespace tufa::mysql {
namespace {

void add_index_key(ListedTable& table, const TextRow& row) {
  enum Field { name = 1, non_unique, method, comment, column, direction };
  using enum ListedIndex::Kind;
  const bool is_primary = row[name] == "PRIMARY";
  const std::string own_name = is_primary ? "" : row[name];
  if (table.indexes.empty() || table.indexes.back().name != own_name) {
    const ListedIndex::Kind kind = is_primary ? primary_key : row[non_unique] == "0" ? unique_constraint : plain;
    table.indexes.push_back({own_name, kind, {}, to_lower(row[method]), "", row[comment]});
  }
  table.indexes.back().keys.push_back({row[column], row[column].empty(), row[direction] == "D"});
}

void add_foreign_key_column(ListedTable& table, const TextRow& row) {
  enum Field { name = 1, target, column, target_column };
  if (table.foreign_keys.empty() || table.foreign_keys.back().name != row[name])
    table.foreign_keys.push_back({row[name], {}, row[target]});
  table.foreign_keys.back().columns.push_back(row[column]);
  table.foreign_keys.back().target_columns.push_back(row[target_column]);
}

// RESTRICT and NO ACTION are one thing here, and MariaDB says the first where a key says nothing.
void add_key_actions(ListedTable& table, const TextRow& row) {
  enum Field { name = 1, on_update, on_delete };
  for (ListedForeignKey& key : table.foreign_keys) {
    if (key.name == row[name] && row[on_update] != "RESTRICT") key.on_update = row[on_update];
    if (key.name == row[name] && row[on_delete] != "RESTRICT") key.on_delete = row[on_delete];
  }
}

/// Asking takes a statement for each table. Past a few, the collation that MariaDB gives JSON has to be proof enough.
class JsonFinder {
 public:
  explicit JsonFinder(const Client& client) : client_(client) {}

  bool is_json(const std::string& table, const TableColumn& column) {
    constexpr size_t most_questions = 16;
    if (client_.flavor() != Flavor::mariadb || native(column).data_type != "longtext") return false;
    if (!asked_.contains(table) && asked_.size() == most_questions) return native(column).collation == "utf8mb4_bin";
    return asked_.try_emplace(table, client_, dialect(Flavor::mariadb).quote(table)).first->second.cover(column.name);
  }

 private:
  const Client& client_;
  std::map<std::string, JsonChecks> asked_;
};

}  // namespace

Listing list_schema(const Client& client) {
  auto ask = [&](std::string_view fields, std::string_view view, std::string_view rest = "") {
    const std::string_view schema = view == "referential_constraints" ? "constraint_schema" : "table_schema";
    return client.query(fmt::format("SELECT table_name, {} FROM information_schema.{} WHERE {} = DATABASE() {}", fields,
                                    view, schema, rest));
  };
  ListingBuilder tables;
  for (const TextRow& row : ask("table_type, table_comment, table_rows, data_length", "tables")) {
    const bool is_view = row[1].ends_with("VIEW");  // Its comment only says so.
    tables.add({row[0], is_view, is_view ? "" : row[2],
                row[3].empty() ? std::nullopt : std::optional(parse_number<double>(row[3])), number_in(row[4])});
  }
  JsonFinder json(client);
  tables.add_details(ask(fmt::format("{}, column_comment", column_fields), "columns", "ORDER BY ordinal_position"),
                     [&](ListedTable& table, const TextRow& row) {
                       const TextRow fields(row.begin() + 1, row.end());
                       const TableColumn column = column_from(fields);
                       const bool is_json = !table.is_view && json.is_json(table.name, column);
                       table.columns.push_back({column.name, is_json ? TypeId::jsonb : column.type,
                                                table.is_view || is_declared_nullable(fields), row.back()});
                     });
  tables.add_details(ask("index_name, non_unique, index_type, index_comment, column_name, collation", "statistics",
                         "ORDER BY CAST(index_name AS BINARY), seq_in_index"),
                     add_index_key);
  tables.add_details(
      ask("constraint_name, referenced_table_name, column_name, referenced_column_name", "key_column_usage",
          "AND referenced_table_schema = DATABASE() ORDER BY CAST(constraint_name AS BINARY), ordinal_position"),
      add_foreign_key_column);
  tables.add_details(ask("constraint_name, update_rule, delete_rule", "referential_constraints"), add_key_actions);

  Listing listing = std::move(tables).finish();
  for (ListedTable& table : listing) {  // An expression would be in MySQL's dialect.
    std::erase_if(table.indexes, [](const ListedIndex& index) {
      return std::ranges::any_of(index.keys, &ListedIndex::Key::is_expression);
    });
  }
  return listing;
}

}  // namespace tufa::mysql
