#pragma once

#include "adapters/cassandra/primary_key.h"
#include "optimizer/algebra/expr.h"

namespace tufa::cassandra {

/// As much of some conditions as CQL can say with no ALLOW FILTERING: values for the whole partition key, then for the
/// first clustering columns, then a range of the next. That much it applies exactly.
struct Restrictions {
  /// Of two bounds on the same side of a column, it takes the first.
  static Restrictions of(const PrimaryKey& key, std::span<const Expr> conditions, const Columns& columns);

  /// How many partitions it names. Nothing for a scan.
  std::optional<size_t> partitions(const PrimaryKey& key) const;
  /// With a blank before it, unless it is empty.
  std::string where_clause(const PrimaryKey& key) const;
  /// The same rows, in parts that each name at most so many partitions.
  std::vector<Restrictions> in_parts(const PrimaryKey& key, size_t most_partitions) const;

  std::vector<std::vector<std::string>> values;  // Literals, for each of the first columns of the key.
  std::vector<std::string> bounds;               // As in ">= 5".
  Conjuncts used;
};

}  // namespace tufa::cassandra
