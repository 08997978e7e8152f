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
  Translator translator(const Columns& columns, bool is_in_utc) const;
  Translator translator(const Builder& b) const { return translator(b.columns(), b.environment().zone.is_utc()); }

  Rules scan_rules() const override { return plain_scan_rules(); }
  Rules pushdown_rules() const override;
  std::vector<std::string> capabilities() const override {
    return {"scan", "filter", "project", "sort", "limit", "join", "aggregate", "window", "union", "keys"};
  }
  ReadRequest request(const Converter& converter, const Columns& columns) const override;
  std::vector<std::string> statements(const Converter& converter, const Columns& columns,
                                      const Cargo& cargo) const override;
  std::optional<std::string> obstacle_to(Builder& b, Rel rel) const override;
  std::vector<size_t> translations_used(const Converter& converter, const Columns& columns) const override;
  bool can_run(Builder& b, Rel rel) const override;
  bool takes_keys(Builder& b, Expr subject) const override;
  bool takes_whole_queries() const override { return dialect_.is_complete() && purpose_ == Purpose::execution; }
  bool takes_argument(const Value& value) const override {
    return dialect_.has_parameters() && !value.is_null() && value.type().id != TypeId::geometry &&
           dialect_.literal(value);
  }

  const SourceSpeeds& speeds() const override { return dialect_.speeds(); }
  Cost cost(Rel rel, double rows, Metadata& metadata) const override;
  ColumnSet needs_for_order(Rel plan) const override { return columns_of(plan.traits().order); }
  std::optional<Rel> pass_down(Match& match, Rel physical) const override;
  Derivation derivation(Rel physical) const override;
  std::vector<Ordering> own_orders(Match& match, Rel physical) const override;

 private:
  const Dialect& dialect_;
  Purpose purpose_;
};

}  // namespace tufa
