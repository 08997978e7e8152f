#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/type.h"

// A source's tables as its users declared them, for clients that browse. No plan depends on any of it.

namespace tufa {

struct ListedColumn {
  std::string name;
  Type type;
  bool nullable = true;
  std::string comment;
};

struct ListedIndex {
  enum class Kind : uint8_t { plain, unique, unique_constraint, primary_key };
  struct Key {
    std::string column;  // Or an expression, as SQL.
    bool is_expression = false;
    bool descending = false;
  };

  std::string name;  // Empty if it has none of its own. It need not be unique among tables.
  Kind kind = Kind::plain;
  std::vector<Key> keys;
  std::string method = "btree";
  std::string condition;  // As SQL, if it has only some of the rows.
  std::string comment;
};

/// What a foreign key does when its target changes.
struct KeyAction {
  char code;  // As in pg_constraint.
  std::string_view sql;
};
inline constexpr auto key_actions = std::to_array<KeyAction>(
    {{'a', "NO ACTION"}, {'r', "RESTRICT"}, {'c', "CASCADE"}, {'n', "SET NULL"}, {'d', "SET DEFAULT"}});

struct ListedForeignKey {
  std::string name;  // Empty if it has none.
  std::vector<std::string> columns;
  std::string target;                       // A table of the same schema.
  std::vector<std::string> target_columns;  // None for its primary key.
  std::string on_update = "NO ACTION";
  std::string on_delete = "NO ACTION";
};

struct ListedTable {
  std::string name;
  bool is_view = false;
  std::string comment;
  std::optional<double> rows;
  int64_t bytes = 0;  // Without its indexes. Zero if that is not known.
  std::vector<ListedColumn> columns;
  std::vector<ListedIndex> indexes;
  std::vector<ListedForeignKey> foreign_keys;
};

using Listing = std::vector<ListedTable>;

}  // namespace tufa
