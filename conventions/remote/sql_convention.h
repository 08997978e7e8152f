#pragma once

#include "conventions/remote/translator.h"
#include "conventions/source_convention.h"

namespace tufa {

/// A source that takes SQL. It is sent whatever its dialect can say.
class SqlConvention : public SourceConvention {
 public:
  SqlConvention(std::string_view kind, std::string source, const Dialect& dialect, Purpose purpose = Purpose::execution)
      : SourceConvention(kind, std::move(source)), dialect_(dialect), purpose_(purpose) {}

  const Dialect& dialect() const { return dialect_; }
  Translator translator(const Columns& columns) const { return {dialect_, columns, purpose_}; }

  Rules scan_rules() const override { return plain_scan_rules(); }
  Rules pushdown_rules() const override;
  std::vector<std::string> capabilities() const override {
    return {"scan", "filter", "project", "sort", "limit", "join"};
  }
  ReadRequest request(const Converter& converter, const Columns& columns) const override;

  ColumnSet needs_for_order(Rel plan) const override { return columns_of(plan.traits().order); }
  std::optional<Rel> pass_down(Match& match, Rel physical) const override;
  Derivation derivation(Rel physical) const override;
  std::vector<Ordering> own_orders(Match& match, Rel physical) const override;

 private:
  const Dialect& dialect_;
  Purpose purpose_;
};

}  // namespace tufa
