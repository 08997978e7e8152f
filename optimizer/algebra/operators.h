#pragma once

#include <optional>

#include "optimizer/algebra/expr.h"
#include "optimizer/algebra/rel.h"
#include "optimizer/algebra/table.h"

// The operators that every convention shares. With no convention they are logical.

namespace tufa {

struct Scan {
  static constexpr std::string_view name = "Scan";
  TablePtr table;
  ColumnList outputs;

  ColumnSet columns() const { return ColumnSet(outputs); }
  static ColumnSet reads() { return {}; }
  void narrow(const ColumnSet& wanted);
  std::string describe(const Columns& names) const;
  bool operator==(const Scan&) const = default;
};

struct Values {
  static constexpr std::string_view name = "Values";
  ColumnList outputs;
  std::vector<std::vector<Expr>> rows;  // These read no columns.

  ColumnSet columns() const { return ColumnSet(outputs); }
  static ColumnSet reads() { return {}; }
  std::string describe(const Columns& names) const;
  bool operator==(const Values&) const = default;
};

struct Filter {
  static constexpr std::string_view name = "Filter";
  Rel input;
  Conjuncts where;

  ColumnSet columns() const { return input.columns(); }
  ColumnSet reads() const { return columns_of(where); }
  std::string describe(const Columns& names) const { return where.to_string(names); }
  bool operator==(const Filter&) const = default;
};

/// Keeps every row that passes, and maybe others. A filter above it has the last word.
struct Prefilter : Filter {
  static constexpr std::string_view name = "Prefilter";
};

struct Assignment {
  ColumnId column;
  Expr value;
  bool operator==(const Assignment&) const = default;
};

struct Project {
  static constexpr std::string_view name = "Project";
  Rel input;
  ColumnSet passed;
  std::vector<Assignment> computed;

  ColumnSet columns() const;
  ColumnSet reads() const;
  void narrow(const ColumnSet& wanted);
  std::string describe(const Columns& names) const;
  bool operator==(const Project&) const = default;
};

/// A right join is a left join with its inputs swapped, and a cross join is an inner join with no condition.
enum class JoinKind : uint8_t { inner, left, full };

struct Join {
  static constexpr std::string_view name = "Join";
  Rel left;
  Rel right;
  JoinKind kind;
  Conjuncts on;

  bool keeps_left() const { return kind != JoinKind::inner; }
  bool keeps_right() const { return kind == JoinKind::full; }

  ColumnSet columns() const { return left.columns() | right.columns(); }
  ColumnSet reads() const { return columns_of(on); }
  std::string describe(const Columns& names) const;
  bool operator==(const Join&) const = default;
};

/// The inner join of several inputs, in an order that is not chosen yet.
struct JoinGroup {
  static constexpr std::string_view name = "JoinGroup";
  std::vector<Rel> inputs;
  Conjuncts on;

  ColumnSet columns() const;
  ColumnSet reads() const { return columns_of(on); }
  std::string describe(const Columns& names) const { return "on " + on.to_string(names); }
  bool operator==(const JoinGroup&) const = default;
};

struct AggregateCall {
  ColumnId column;
  const Function* function;
  std::vector<Expr> args;
  bool distinct = false;
  Conjuncts filter;
  bool operator==(const AggregateCall&) const = default;
};

/// With no keys it gives one row, even from no input. With no calls it is DISTINCT.
struct Aggregate {
  static constexpr std::string_view name = "Aggregate";
  Rel input;
  ColumnSet keys;
  std::vector<AggregateCall> calls;

  ColumnSet columns() const;
  ColumnSet reads() const;
  void narrow(const ColumnSet& wanted);
  std::string describe(const Columns& names) const;
  bool operator==(const Aggregate&) const = default;
};

/// UNION ALL.
struct Union {
  static constexpr std::string_view name = "Union";
  std::vector<Rel> inputs;
  ColumnList outputs;
  std::vector<ColumnList> sources;  // For each input, the column that feeds each output.

  ColumnId source_of(ColumnId output, size_t input) const;

  ColumnSet columns() const { return ColumnSet(outputs); }
  ColumnSet reads() const;
  void narrow(const ColumnSet& wanted);
  std::string describe(const Columns& names) const { return names.names(outputs); }
  bool operator==(const Union&) const = default;
};

/// Some of the rows, by their place in `order`. The order is here because it decides which rows those are.
struct Limit {
  static constexpr std::string_view name = "Limit";
  Rel input;
  Ordering order;
  int64_t offset = 0;
  std::optional<int64_t> count;

  ColumnSet columns() const { return input.columns(); }
  ColumnSet reads() const { return columns_of(order); }
  std::string describe(const Columns& names) const;
  bool operator==(const Limit&) const = default;
};

/// Never logical: an order is a trait, and a sort is what enforces it.
struct Sort {
  static constexpr std::string_view name = "Sort";
  Rel input;
  Ordering order;

  ColumnSet columns() const { return input.columns(); }
  ColumnSet reads() const { return columns_of(order); }
  std::string describe(const Columns& names) const { return "by " + to_string(order, names); }
  bool operator==(const Sort&) const = default;
};

/// Any expression that gives the rows of `representative` and has this node's traits: an input inside the memo.
struct Subset {
  static constexpr std::string_view name = "Subset";
  Rel representative;

  ColumnSet columns() const { return representative.columns(); }
  static ColumnSet reads() { return {}; }
  std::string describe(const Columns& /*names*/) const { return std::string(representative.kind().name); }
  bool operator==(const Subset&) const = default;
};

}  // namespace tufa
