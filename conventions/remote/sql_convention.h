#pragma once

#include "conventions/remote/dialect.h"
#include "conventions/source_convention.h"

namespace tufa {

/// A source that takes SQL. It is sent whatever its dialect can say.
class SqlConvention : public SourceConvention {
 public:
  SqlConvention(std::string_view kind, std::string source, const Dialect& dialect)
      : SourceConvention(kind, std::move(source)), dialect_(dialect) {}

  const Dialect& dialect() const { return dialect_; }
  Rules pushdown_rules() const override;
  std::vector<std::string> capabilities() const override { return {"scan", "filter", "project", "sort", "limit"}; }
  ReadRequest request(const Converter& converter, const Columns& columns) const override;

 private:
  const Dialect& dialect_;
};

}  // namespace tufa
