#pragma once

#include "conventions/table_convention.h"

namespace tufa::cassandra {

class CassandraConvention final : public TableConvention {
 public:
  explicit CassandraConvention(std::string source) : TableConvention("Cassandra", std::move(source)) {}

  std::vector<std::string> capabilities() const override { return {"scan", "filter", "sort", "limit", "keys"}; }
  std::string_view language() const override { return "CQL"; }
  bool takes_keys(Builder& b, Expr subject) const override;
  ReadRequest request(const Converter& converter, const Columns& columns) const override;
  std::vector<std::string> statements(const Converter& converter, const Columns& columns,
                                      const Cargo& cargo) const override;

 private:
  std::optional<std::string> obstacle_to_read(const TableRead& read, const Columns& columns) const override;
  Conjuncts usable(const TableRead& read, const Conjuncts& conditions, const Columns& columns) const override;
  Conjuncts exact(const TableRead& read, const Conjuncts& conditions, const Columns& columns) const override;
};

}  // namespace tufa::cassandra
