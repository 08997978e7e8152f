#pragma once

#include "conventions/table_convention.h"

namespace tufa::kafka {

class KafkaConvention final : public TableConvention {
 public:
  explicit KafkaConvention(std::string source) : TableConvention("Kafka", std::move(source)) {}

  std::vector<std::string> capabilities() const override { return {"scan", "filter", "stream"}; }
  std::string_view language() const override { return "Topic"; }
  ReadRequest request(const Converter& converter, const Columns& columns) const override;

 private:
  std::optional<std::string> obstacle_to_read(const TableRead& read, const Columns& columns) const override;
  Conjuncts exact(const TableRead& /*read*/, const Conjuncts& /*conditions*/,
                  const Columns& /*columns*/) const override {
    return {};
  }
  Conjuncts usable(const TableRead& read, const Conjuncts& conditions, const Columns& columns) const override;
};

}  // namespace tufa::kafka
