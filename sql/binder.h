#pragma once

#include <span>

#include "core/names.h"
#include "optimizer/algebra/builder.h"
#include "sql/statement.h"

namespace tufa {

/// `table`, `source.table` or `source.schema.table`.
struct TableName {
  std::optional<Identifier> source;
  std::optional<Identifier> schema;
  Identifier table;
};

class Catalog {
 public:
  virtual ~Catalog() = default;
  /// Throws if there is no such table.
  virtual TablePtr find_table(const TableName& name) = 0;
};

/// Resolves names and types by PostgreSQL's rules, and gives the query as algebra.
/// A parameter of unknown type is read like a quoted literal.
Query bind_statement(Builder& b, const SelectStatement& select, Catalog& catalog,
                     std::span<const Value> parameters = {});

}  // namespace tufa
