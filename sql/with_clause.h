#pragma once

#include <deque>

#include "sql/binding.h"

namespace tufa {

/// The named queries of one WITH. One that is read once, or that only filters a table, is bound anew where it is read,
/// so that conditions can sink into it. Any other is computed once.
class WithClause {
 public:
  WithClause(const Binding& around, const PgQuery__SelectStmt& select);
  WithClause(const WithClause&) = delete;
  WithClause& operator=(const WithClause&) = delete;

  /// For the query that has the clause.
  const Binding& binding() const { return binding_; }
  /// The rows of the query that has the name, in this clause or one around it. Its outputs are columns.
  static std::optional<Relation> read(const Binding& reader, const std::string& name);
  static bool has(const Binding& reader, const std::string& name) { return find(reader, name).second != nullptr; }
  /// Puts the queries that are computed once above the body.
  Relation around(Relation body);

 private:
  struct Table {
    const PgQuery__CommonTableExpr* syntax;
    size_t mentions = 0;
    bool is_being_bound = false;
    std::optional<Relation> relation;
    bool is_spent = false;           // The relation has been handed to a reader.
    std::optional<ColumnId> shared;  // Set once a SharedScan reads it.
    ColumnSet kept;

    // While its recursive term is being bound.
    std::optional<SharedScan> last_round;
    const Correlation* term_level = nullptr;
    size_t recursive_reads = 0;
  };

  static std::pair<WithClause*, Table*> find(const Binding& reader, const std::string& name);
  Relation bind(Table& table);
  void bind_once(Table& table);
  FromClause bind_recursion(const Binding& binding, Table& table);
  Relation read_table(const Binding& reader, Table& table);
  Relation read_last_round(const Binding& reader, Table& table);
  bool may_inline(const Binding& reader, const Table& table) const;

  Binding binding_;
  WithClause* enclosing_;
  bool is_recursive_;
  std::deque<Table> tables_;
  size_t visible_;                 // Without RECURSIVE, a query sees only those before it.
  std::vector<Table*> completed_;  // Each after those that it reads.
};

}  // namespace tufa
