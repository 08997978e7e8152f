#pragma once

#include <functional>
#include <map>
#include <set>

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
  struct Target {
    const Dialect& dialect;
    const Convention& convention;
    Purpose purpose;
    bool is_in_utc;  // The client's session.
  };
  /// Gives the text of a subquery, from the values of its parameters.
  using SaySubquery =
      std::function<std::optional<std::string>(const Translator&, const Subquery&, std::span<const Operand>)>;

  Translator(Target target, const Columns& columns, SaySubquery say_subquery)
      : target_(target), columns_(columns), digits_(columns), say_subquery_(std::move(say_subquery)) {}

  /// For work on `rel` or above it, so that it knows the columns which that computes.
  Translator over(Rel rel) &&;

  const Dialect& dialect() const { return target_.dialect; }
  const Convention& convention() const { return target_.convention; }
  const Columns& columns() const { return columns_; }
  bool is_for_execution() const { return target_.purpose == Purpose::execution; }
  /// Null unless the column is of one of this source's tables.
  const TableColumn* origin_of(ColumnId id) const {
    return columns_[id].home == &convention() ? columns_[id].origin : nullptr;
  }
  /// Whether the source could fail on it, if it were sent.
  bool may_fail(Expr expr) const { return expr.can_raise() && dialect().raises_alike() && is_for_execution(); }

  void say_subqueries_by(SaySubquery say) { say_subquery_ = std::move(say); }
  /// From now on, the number of each row of the dialect's table that is used goes there.
  void record_rows_in(std::set<size_t>& used) { used_rows_ = &used; }
  /// Says what a column is called, or how it is computed. Rules need not: whether it can be used does not depend on it.
  /// A parameter can be used only once it is defined.
  void define(ColumnId column, std::string sql) { texts_[column] = std::move(sql); }
  std::string text_of(ColumnId column) const { return texts_.contains(column) ? texts_.at(column) : "?"; }
  /// Says that an outer join may have put NULL in the columns.
  void pad(const ColumnSet& columns) { padded_ |= columns; }
  /// Says that the columns no longer have their tables' indexes or collations.
  void regroup(const ColumnSet& columns) { regrouped_ |= columns; }

  struct Condition {
    std::string sql;
    Fidelity fidelity;  // Exact or a superset.
    /// Where it is an AND of a quick test that may keep extra rows, and an exact one.
    std::optional<std::pair<std::string, std::string>> halves;
  };

  std::optional<Operand> operand(Expr expr) const;
  std::optional<Operand> column(ColumnId id) const;
  /// For WHERE and ON, where false and NULL are alike.
  std::optional<Condition> condition(Expr expr) const;
  bool is_exact(Expr condition) const;
  /// See `Scan::native_tests`.
  std::optional<std::string> native_test(Expr test) const;
  std::optional<std::string> aggregate(const AggregateCall& call) const;
  std::optional<std::string> window_call(const Window& window, const WindowCall& call) const;
  std::optional<std::string> group_key(ColumnId id) const;
  bool can_group(const ColumnSet& keys) const;
  bool can_sort(const ColumnSet& rows, const Ordering& order) const;
  std::optional<std::string> order_by(const Ordering& order) const;
  /// What the dialect's table says against a call.
  std::optional<std::string> refusal(std::string_view function, std::span<const Expr> args, Type result,
                                     bool can_raise) const;

 private:
  std::optional<std::vector<Operand>> operands(std::span<const Expr> exprs) const;
  Call call_of(Expr expr, std::span<const Operand> args) const;
  std::optional<std::string> translate(std::string_view function, const Call& call, Fidelity fidelity) const;
  std::optional<std::string> connective_value(Expr expr, std::span<const Operand> args) const;
  std::optional<Condition> connective(Expr expr) const;
  std::optional<std::vector<Operand>> possible_matches(Expr expr) const;
  std::optional<Condition> unless_ascii(Expr expr) const;
  std::optional<std::string> aggregate_in_full(const AggregateCall& call) const;
  std::optional<std::string> frame_of(const Window& window, const Frame& frame) const;
  bool may_send(Expr expr) const;
  bool needs_digits(Type type) const;
  std::optional<Operand> aggregated(Expr expr) const;

  Target target_;
  const Columns& columns_;
  KnownDigits digits_;
  SaySubquery say_subquery_;
  std::set<size_t>* used_rows_ = nullptr;
  std::map<ColumnId, std::string> texts_;
  ColumnSet padded_;
  ColumnSet regrouped_;
  bool assumes_ascii_ = false;
  bool is_in_aggregate_ = false;
};

/// The name by which a dialect's table knows what a call or a special form does.
std::string_view function_of(Expr expr);
/// Whether the function itself can fail, whatever its arguments do.
bool raises_itself(Expr expr);

}  // namespace tufa
