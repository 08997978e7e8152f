#pragma once

#include "sql/binder.h"
#include "sql/parse_tree.h"
#include "sql/scope.h"

// What the parts of the binder share.

namespace tufa {

/// The state of binding one statement.
struct Binding {
  Builder& b;
  Catalog& catalog;
  const ParseTree& tree;
  std::span<const Value> parameters;
  size_t from_items = 0;

  /// The parts of a column reference, without a final *.
  std::vector<Identifier> name_of(const PgQuery__ColumnRef& reference) const;
};

/// A query whose outputs are not computed yet. A literal among them has no type so far, since a UNION may give it one.
struct Relation {
  Rel rel;
  std::vector<Field> outputs;
  Ordering order;
};

struct FromClause {
  Rel rel;
  Scope scope;
  Ordering order;  // That of a lone derived table, which users expect a plain outer query to keep.
};

Relation bind_query(Binding& binding, const PgQuery__SelectStmt& select);
FromClause bind_from(Binding& binding, Nodes items);
Type bind_type(const PgQuery__TypeName& name);
/// What PostgreSQL calls an output column that has no alias.
std::string default_column_name(const Node& expression);

/// Makes a column of each field that is not one yet, by a projection over `rel`. A literal of unknown type is text.
ColumnList compute(Builder& b, Rel& rel, std::span<Field> fields);

}  // namespace tufa
