#pragma once

#include <map>

#include "conventions/remote/dialect.h"
#include "optimizer/algebra/operators.h"

namespace tufa {

enum class Purpose : uint8_t {
  execution,
  /// The whole query has to be said in the dialect, and its errors are the reader's concern.
  translation,
};

/// Turns expressions into a dialect's SQL. Rules ask it what can be pushed, and the SQL writer asks it for the text, so
/// the two cannot disagree.
class Translator {
 public:
  Translator(const Dialect& dialect, const Columns& columns, Purpose purpose)
      : dialect_(dialect), columns_(columns), purpose_(purpose) {}

  const Dialect& dialect() const { return dialect_; }
  bool is_for_execution() const { return purpose_ == Purpose::execution; }

  struct Condition {
    std::string sql;
    Fidelity fidelity;
  };

  /// Says what a column is called, or how it is computed. Rules need not: whether it can be used does not depend on it.
  void define(ColumnId column, std::string sql) { texts_[column] = std::move(sql); }
  std::string text_of(ColumnId column) const { return texts_.contains(column) ? texts_.at(column) : "?"; }
  /// Says that an outer join may have put NULL in the columns.
  void pad(const ColumnSet& columns) { padded_ |= columns; }

  std::optional<Operand> operand(Expr expr) const;
  std::optional<Operand> column(ColumnId id) const;
  /// For WHERE and ON, where false and NULL are alike.
  std::optional<Condition> condition(Expr expr) const;
  bool is_exact(const Conjuncts& conditions) const;
  std::optional<std::string> aggregate(const AggregateCall& call) const;
  bool can_sort(const ColumnSet& rows, const Ordering& order) const;
  std::optional<std::string> order_by(const Ordering& order) const;

 private:
  std::optional<std::vector<Operand>> operands(std::span<const Expr> exprs) const;
  std::optional<std::string> translate(std::string_view function, const Call& call, Fidelity fidelity) const;
  std::optional<Condition> connective(Expr expr) const;
  bool may_send(Expr expr) const;

  const Dialect& dialect_;
  const Columns& columns_;
  Purpose purpose_;
  std::map<ColumnId, std::string> texts_;
  ColumnSet padded_;
};

}  // namespace tufa
