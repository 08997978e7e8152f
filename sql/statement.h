#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/error.h"
#include "optimizer/explain.h"

struct PgQuery__SelectStmt;  // NOLINT(bugprone-reserved-identifier): libpg_query's name.

namespace tufa {

class ParseTree;

inline constexpr std::string_view temporary_schema = "pg_temp";

struct SelectStatement {
  std::shared_ptr<const ParseTree> tree;
  const PgQuery__SelectStmt* syntax;
};

struct ExplainStatement {
  SelectStatement select;
  ExplainOptions options;
  bool shows_memo = false;
  bool shows_trace = false;
  bool is_verbose = false;  // Says why work stays in Tufa, and which translations are used.
  bool analyzes = false;    // Runs the query.
};

/// SET or RESET.
struct SetStatement {
  std::string name;                 // Empty for RESET ALL.
  std::vector<std::string> values;  // None for the default.
  bool is_reset = false;
};

struct ShowStatement {
  std::string name;
};

/// CREATE TEMP VIEW.
struct CreateViewStatement {
  std::string name;
  std::vector<std::string> column_names;
  SelectStatement select;
  bool replaces = false;
};

struct DropViewStatement {
  std::vector<std::string> names;
  bool may_be_missing = false;
  bool cascades = false;
};

/// Valid SQL that Tufa will not run. It fails in its turn, after the statements before it.
struct RefusedStatement {
  SqlError reason;
};

using Statement = std::variant<SelectStatement, ExplainStatement, SetStatement, ShowStatement, CreateViewStatement,
                               DropViewStatement, RefusedStatement>;

/// The statements of a text, by PostgreSQL's own grammar. Throws on a syntax error anywhere in it.
std::vector<Statement> parse(std::string_view sql);

}  // namespace tufa
