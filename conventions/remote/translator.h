#pragma once

#include <map>

#include "conventions/remote/dialect.h"

namespace tufa {

/// Turns expressions into a dialect's SQL. Rules ask it what can be pushed, and the SQL writer asks it for the text, so
/// the two cannot disagree.
class Translator {
 public:
  Translator(const Dialect& dialect, const Columns& columns) : dialect_(dialect), columns_(columns) {}

  const Dialect& dialect() const { return dialect_; }

  struct Condition {
    std::string sql;
    Fidelity fidelity;
  };

  /// Says what a computed column stands for. Rules need not: whether it can be used does not depend on that.
  void define(ColumnId column, std::string sql) { computed_[column] = std::move(sql); }

  std::optional<Operand> operand(Expr expr) const;
  std::optional<Operand> column(ColumnId id) const;
  /// For WHERE, where false and NULL are alike.
  std::optional<Condition> condition(Expr expr) const;
  bool can_sort(const ColumnSet& rows, const Ordering& order) const;
  std::optional<std::string> order_by(const Ordering& order) const;

 private:
  std::optional<std::vector<Operand>> operands(Expr expr) const;
  std::optional<std::string> translate(Expr expr, std::span<const Operand> args, Fidelity fidelity) const;
  std::optional<Condition> connective(Expr expr) const;
  bool may_send(Expr expr) const;

  const Dialect& dialect_;
  const Columns& columns_;
  std::map<ColumnId, std::string> computed_;
};

}  // namespace tufa
