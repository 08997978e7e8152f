#pragma once

#include <span>

#include "core/names.h"
#include "optimizer/algebra/builder.h"
#include "sql/statement.h"

namespace tufa {

struct View;

/// `table`, `source.table` or `source.schema.table`.
struct TableName {
  std::optional<Identifier> source;
  std::optional<Identifier> schema;
  Identifier table;
  const View* within = nullptr;
};

/// A query with a name. It is bound afresh for each statement, so it follows changes to its tables.
struct View {
  std::string name;
  std::vector<std::string> column_names;  // For its first columns.
  SelectStatement select;
  /// Where the names in it are looked for: among these temporary views, the configured ones, then these sources.
  std::vector<std::string> temporary_views;
  std::vector<Identifier> search_path;
};

class Catalog {
 public:
  virtual ~Catalog() = default;
  /// Throws if there is no such table.
  virtual TablePtr find_table(const TableName& name) = 0;
  /// Asked first.
  virtual const View* find_view(const TableName& /*name*/) { return nullptr; }
  /// Whether a fault in the view's query must not be told, since it could name what the user may not see.
  virtual bool is_opaque(const View& /*view*/) const { return false; }
};

SqlError stream_in_a_view();

/// Resolves names and types by PostgreSQL's rules, and gives the query as algebra.
/// A parameter of unknown type is read like a quoted literal.
Query bind_statement(Builder& b, const SelectStatement& select, Catalog& catalog,
                     std::span<const Value> parameters = {});
/// The same for any values of these types, none of which is unknown. They become the builder's first arguments.
Query bind_for_any_values(Builder& b, const SelectStatement& select, Catalog& catalog, std::span<const Type> types);
/// The same with no values, so the result cannot be run. It fills in those of `parameter_types` that are unknown or
/// missing, as PostgreSQL would.
Query describe_statement(Builder& b, const SelectStatement& select, Catalog& catalog,
                         std::vector<TypeId>& parameter_types);
/// The values that EXECUTE gives to parameters of these types.
std::vector<Value> bind_arguments(Builder& b, const ExecuteStatement& statement, Catalog& catalog,
                                  std::span<const TypeId> types, std::span<const Value> parameters);

}  // namespace tufa
