#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/error.h"
#include "optimizer/explain.h"
#include "sql/copy_format.h"

// NOLINTBEGIN(clang-diagnostic-reserved-identifier): libpg_query's names.
struct PgQuery__SelectStmt;
struct PgQuery__ExecuteStmt;
// NOLINTEND(clang-diagnostic-reserved-identifier)

namespace tufa {

class ParseTree;

inline constexpr std::string_view temporary_schema = "pg_temp";

/// One statement, as its client wrote it.
struct StatementText {
  std::shared_ptr<const void> owner;
  std::string_view text;
};

struct SelectStatement {
  std::shared_ptr<const ParseTree> tree;
  const PgQuery__SelectStmt* syntax = nullptr;
  StatementText given_in;  // It may be a DECLARE, say, that holds the query.
  bool is_stream = false;
  /// `SELECT stream id FROM t` is PostgreSQL's too, and names a column. This is then its other reading.
  std::shared_ptr<const SelectStatement> as_stream;
};

struct PrepareStatement {
  std::string name;
  std::vector<TypeId> parameter_types;
  SelectStatement select;
  std::string text;
};

struct ExecuteStatement {
  std::string name;
  std::shared_ptr<const ParseTree> tree;
  const PgQuery__ExecuteStmt* syntax = nullptr;
};

struct DeallocateStatement {
  std::string name;  // Empty for all.
};

struct ExplainStatement {
  std::variant<SelectStatement, ExecuteStatement> query;
  ExplainOptions options;
  bool shows_memo = false;
  bool shows_trace = false;
  bool is_verbose = false;  // Says why work stays in Tufa, and which translations are used.
  bool analyzes = false;    // Runs the query.
};

/// COPY ... TO STDOUT.
struct CopyStatement {
  SelectStatement select;
  CopyFormat format;
  bool is_of_table = false;  // Then `select` is not the client's own text.
};

/// SET or RESET.
struct SetStatement {
  struct Change {
    std::string name;
    std::vector<std::string> values;  // None for the default.
  };

  std::vector<Change> changes;  // None for RESET ALL.
  bool is_local = false;
  bool is_reset = false;
};

struct ShowStatement {
  std::string name;
};

struct TransactionStatement {
  enum class Kind : uint8_t { begin, start, commit, rollback, savepoint, release, rollback_to };

  Kind kind;
  std::vector<SetStatement::Change> modes;
  std::string savepoint;
  bool chains = false;
};

struct CursorOptions {
  bool is_binary = false;
  std::optional<bool> scrolls = false;  // Nothing if DECLARE does not say.
  bool holds = false;                   // It outlives its transaction.
};

struct DeclareStatement {
  std::string name;
  CursorOptions options;
  SelectStatement select;
  std::string text;
};

/// FETCH or MOVE.
struct FetchStatement {
  enum class Direction : uint8_t { onward, absolute, relative };
  static constexpr int64_t all = INT64_MAX;

  std::string cursor;
  Direction direction = Direction::onward;
  int64_t count = 1;  // Negative to go back.
  bool only_moves = false;
};

struct CloseStatement {
  std::string cursor;  // Empty for all.
};

struct DiscardStatement {
  enum class Target : uint8_t { all, temporary_views } target;
};

/// One that has nothing to do in Tufa, such as UNLISTEN. With no command, it stands for an empty text.
struct IdleStatement {
  std::string command;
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

/// REFRESH MATERIALIZED VIEW.
struct RefreshStatement {
  std::string schema;  // Empty if it has none.
  std::string name;
  bool drops_rows = false;  // WITH NO DATA.
};

/// Valid SQL that Tufa will not run. It fails in its turn, after the statements before it.
struct RefusedStatement {
  SqlError reason;
};

using Statement = std::variant<SelectStatement, PrepareStatement, ExecuteStatement, DeallocateStatement,
                               ExplainStatement, CopyStatement, SetStatement, ShowStatement, TransactionStatement,
                               DeclareStatement, FetchStatement, CloseStatement, DiscardStatement, IdleStatement,
                               CreateViewStatement, DropViewStatement, RefreshStatement, RefusedStatement>;

/// The statements of a text, by PostgreSQL's own grammar. Throws on a syntax error anywhere in it.
std::vector<Statement> parse(std::string_view sql);
bool is_empty(const Statement& statement);
bool gives_rows(const Statement& statement);
/// The query, as PostgreSQL's parser would write it back.
std::string text_of(const SelectStatement& select);
/// The client's text that the query is in, unless that has other statements too.
std::optional<std::string_view> lone_text_of(const SelectStatement& select);

}  // namespace tufa
