#pragma once

#include "conventions/table_convention.h"

namespace tufa::opensearch {

class OpenSearchConvention final : public TableConvention {
 public:
  OpenSearchConvention(std::string source, int64_t most_page_rows)
      : TableConvention("OpenSearch", std::move(source)), most_page_rows_(most_page_rows) {}

  std::vector<std::string> capabilities() const override {
    return {"scan", "filter", "sort", "limit", "aggregate", "keys"};
  }
  std::string_view language() const override { return "Search"; }
  bool takes_keys(Builder& b, Expr subject) const override;
  ReadRequest request(const Converter& converter, const Columns& columns) const override;
  std::vector<std::string> statements(const Converter& converter, const Columns& columns,
                                      const Cargo& cargo) const override;

 private:
  std::optional<std::string> obstacle_to_read(const TableRead& read, const Columns& columns) const override;
  Conjuncts exact(const TableRead& read, const Conjuncts& conditions, const Columns& columns) const override;
  Conjuncts usable(const TableRead& read, const Conjuncts& conditions, const Columns& columns) const override;

  int64_t most_page_rows_;
};

}  // namespace tufa::opensearch
