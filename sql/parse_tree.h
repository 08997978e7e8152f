#pragma once

#include <pg_query/pg_query.pb-c.h>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

// libpg_query's syntax tree. No file outside this folder sees it.

namespace tufa {

using Node = PgQuery__Node;
using Nodes = std::span<const Node* const>;

class ParseTree {
 public:
  /// Throws on a syntax error, and on nesting so deep that it would overflow the parser's stack.
  /// With `sees_streams`, STREAM after SELECT is a keyword, which the tree does not show.
  explicit ParseTree(std::string sql, bool sees_streams = false);

  /// Whether it has a word that `sees_streams` would take, or has taken, for that keyword.
  bool has_stream_word(const PgQuery__RawStmt& statement) const;
  const std::string& text() const { return sql_; }
  std::span<const PgQuery__RawStmt* const> statements() const { return {tree_->stmts, tree_->n_stmts}; }
  /// Whether that part of the dotted name that starts at `location` is in double quotes.
  bool is_quoted(int location, size_t part) const;
  /// The token at or after `location`, or one `skip` tokens later. Comments do not count.
  std::string_view token_at(int location, size_t skip = 0) const;
  std::string_view text_of(const PgQuery__RawStmt& statement) const;
  std::string deparse(const PgQuery__SelectStmt& select) const;

 private:
  using Tokens = std::span<const PgQuery__ScanToken* const>;
  struct Free {
    void operator()(PgQuery__ScanResult* scan) const { pg_query__scan_result__free_unpacked(scan, nullptr); }
    void operator()(PgQuery__ParseResult* tree) const { pg_query__parse_result__free_unpacked(tree, nullptr); }
  };

  void find_stream_words();

  std::string sql_;
  std::vector<int> stream_words_;  // Where they start.
  // Never touched. The parser takes its memory from malloc, so this is what a limit on `new` sees of it.
  std::unique_ptr<char[]> stand_in_;
  std::unique_ptr<PgQuery__ScanResult, Free> scan_;
  std::unique_ptr<PgQuery__ParseResult, Free> tree_;
};

inline Nodes items_of(const Node& list) { return {list.list->items, list.list->n_items}; }
/// Whether the last part of a name is a *.
inline bool ends_in_star(Nodes parts) { return parts.back()->node_case == PG_QUERY__NODE__NODE_A_STAR; }
/// Visits each node below the message. Where `visit` returns false, it goes no deeper.
void for_each_node(const ProtobufCMessage& message, const std::function<bool(const Node&)>& visit);
/// Whether the two are written alike, wherever they stand.
bool same_syntax(const Node& a, const Node& b);
/// The texts of a list of String nodes.
std::vector<std::string> strings_of(Nodes nodes);
/// The value of an option in a list such as EXPLAIN's. With none written, it is "on".
std::string option_value(const PgQuery__DefElem& option);
/// The last part of a name that may be qualified by pg_catalog or information_schema.
std::string builtin_name(Nodes parts);
/// The byte of the query text that the node was made from, or -1.
int location_of(const Node& node);
/// SQLSTATE 0A000, naming the construct that the node stands for.
SqlError unsupported_node(const Node& node);
/// SQLSTATE 25006, for a command that would write.
SqlError read_only(std::string_view command);

/// Runs `step`, and points an error that has no place yet at `location`.
template <class Step>
auto located(int location, Step step) {
  try {
    return step();
  } catch (SqlError& error) {
    throw std::move(error).at(location);
  }
}

}  // namespace tufa
