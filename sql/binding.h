#pragma once

#include <map>
#include <set>

#include "sql/binder.h"
#include "sql/parse_tree.h"
#include "sql/scope.h"

// What the parts of the binder share.

namespace tufa {

class Correlation;
class WithClause;

struct StatementState {
  size_t from_items = 0;
  std::vector<const View*> open_views;
  std::map<const PgQuery__SubLink*, std::string> subquery_names;
  /// Set if the statement is only described: the types that were declared for $1, $2 and so on.
  const std::vector<TypeId>* declared_types = nullptr;
  std::set<int> parameters_seen;
  std::map<ColumnId, ColumnId> spatial_twins;  // By their text columns.
  std::vector<Expr> arguments;                 // Stand for $1, $2 and so on, in place of values.
};

/// Where in a statement the binder is. A copy is changed for a part that sees more.
struct Binding {
  Builder& b;
  Catalog& catalog;
  StatementState& state;
  const SelectStatement& statement;
  std::span<const Value> parameters;
  const View* view = nullptr;
  Correlation* outer = nullptr;
  WithClause* with = nullptr;

  Binding inside(Correlation& correlation) const;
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

/// Binds the union that a query is, in place of the usual way.
using UnionBinder = std::function<FromClause(const Binding&)>;

Relation bind_query(const Binding& binding, const PgQuery__SelectStmt& select, const UnionBinder& bind_union = nullptr);
FromClause bind_from(const Binding& binding, Nodes items);
/// UNION, INTERSECT or EXCEPT.
FromClause combine(Builder& b, const PgQuery__SelectStmt& select, Relation left, Relation right);
FromClause as_from_clause(Builder& b, Rel rel, const ColumnList& columns);
Type bind_type(const PgQuery__TypeName& name);
/// What PostgreSQL calls an output column that has no alias. The expression must have been bound.
std::string default_column_name(const Binding& binding, const Node& expression);

/// Makes a column of each field that is not one yet, by a projection over `rel`. A literal of unknown type is text.
ColumnList compute(Builder& b, Rel& rel, std::span<Field> fields);

}  // namespace tufa
