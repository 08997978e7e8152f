#pragma once

#include "adapters/cassandra/types.h"
#include "optimizer/algebra/table.h"

namespace tufa::cassandra {

/// The `native` of a column of the primary key.
struct KeyColumn {
  /// Whether two of its values are the same to Cassandra just if they are equal to Tufa.
  bool has_exact_equality() const;
  /// And whether the two put them in the same order.
  bool has_exact_order() const;

  std::string name;
  CqlKind kind;
  bool is_of_partition = false;
  bool is_descending = false;
  bool is_masked = false;  // What is read is not what is stored.
};

/// A table's `native`. It is whole even if the user is granted only some of the columns.
struct PrimaryKey {
  static const PrimaryKey& of(const Table& table) { return std::any_cast<const PrimaryKey&>(table.native); }

  std::string keyspace;
  std::vector<KeyColumn> columns;  // Those of the partition key, then the clustering ones.
  size_t partition_columns = 0;
  bool has_static_columns = false;
};

}  // namespace tufa::cassandra
