#pragma once

#include "conventions/remote/sql_convention.h"
#include "optimizer/optimizer.h"

namespace tufa {

/// Says whole queries in a dialect, as if all their tables were in one source of that kind.
class DialectTarget {
 public:
  DialectTarget(std::string name, const Dialect& dialect)
      : convention_("SQL", std::move(name), dialect, Purpose::translation) {}

  /// The table as one of that source's. Scan this in its place.
  TablePtr adopt(const Table& table) const;
  /// Optimises the query and writes it out. Throws SQLSTATE 0A000, naming the operator, if the dialect cannot say it.
  std::string translate(Builder& b, const Query& query, OptimizerOptions options = {}) const;

 private:
  SqlConvention convention_;
};

}  // namespace tufa
