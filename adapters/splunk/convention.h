#pragma once

#include "conventions/table_convention.h"

namespace tufa::splunk {

class SplunkConvention final : public TableConvention {
 public:
  explicit SplunkConvention(std::string source) : TableConvention("Splunk", std::move(source)) {}

  std::vector<std::string> capabilities() const override { return {"scan", "filter", "limit", "aggregate", "keys"}; }
  std::string_view language() const override { return "Search"; }
  // A guess: each event is found in compressed text, and has its fields extracted.
  const SourceSpeeds& speeds() const override {
    static constexpr SourceSpeeds slow_rows{.give_row = 5000};
    return slow_rows;
  }
  bool takes_keys(Builder& b, Expr subject) const override;
  ReadRequest request(const Converter& converter, const Columns& columns) const override;
  std::vector<std::string> statements(const Converter& converter, const Columns& columns,
                                      const Cargo& cargo) const override;

 private:
  std::optional<std::string> obstacle_to_read(const TableRead& read, const Columns& columns) const override;
  Conjuncts exact(const TableRead& /*read*/, const Conjuncts& /*conditions*/,
                  const Columns& /*columns*/) const override {
    return {};
  }
  Conjuncts usable(const TableRead& read, const Conjuncts& conditions, const Columns& columns) const override;
};

}  // namespace tufa::splunk
