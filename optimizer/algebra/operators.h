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

/// As much of the index's order as the scan has the columns for.
Ordering order_of(const Index& index, const Scan& scan, const Columns& columns);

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
enum class JoinKind : uint8_t {
  inner,
  left,
  full,
  semi,  // Each left row that has a match, once, and no right columns.
  anti,  // Each left row that has none.
};

struct Join {
  static constexpr std::string_view name = "Join";
  Rel left;
  Rel right;
  JoinKind kind;
  Conjuncts on;

  /// Whether that side's rows are given even with no match.
  bool keeps_left() const { return kind != JoinKind::inner && kind != JoinKind::semi; }
  bool keeps_right() const { return kind == JoinKind::full; }
  bool gives_pairs() const { return kind != JoinKind::semi && kind != JoinKind::anti; }

  ColumnSet columns() const { return gives_pairs() ? left.columns() | right.columns() : left.columns(); }
  ColumnSet reads() const { return columns_of(on); }
  std::string describe(const Columns& names) const;
  bool operator==(const Join&) const = default;
};

/// Neighbouring joins, in an order that is not chosen yet.
struct JoinGroup {
  static constexpr std::string_view name = "JoinGroup";

  /// How an input takes part. One that is not inner is the right side of a join of that kind.
  struct Role {
    JoinKind kind = JoinKind::inner;
    Conjuncts on;
    bool operator==(const Role&) const = default;
  };

  std::vector<Rel> inputs;
  std::vector<Role> roles;
  Conjuncts where;
  bool is_part = false;  // Of a group that is being split in every way.

  ColumnSet columns() const;
  ColumnSet reads() const;
  std::string describe(const Columns& names) const;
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

/// The same calls over several groupings of one input, which is read once.
struct GroupingSets {
  static constexpr std::string_view name = "GroupingSets";
  Rel input;
  ColumnList keys;
  ColumnList key_outputs;  // For each key: its value, or NULL in the rows of a set that lacks it.
  std::vector<ColumnSet> sets;
  ColumnId set_number;  // An integer: which of the sets a row is of.
  std::vector<AggregateCall> calls;

  ColumnSet columns() const;
  ColumnSet reads() const { return Aggregate{input, ColumnSet(keys), calls}.reads(); }
  std::string describe(const Columns& names) const;
  bool operator==(const GroupingSets&) const = default;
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

/// A subset's representative, and any other expression itself.
inline Rel logical(Rel rel) { return rel.is<Subset>() ? rel.as<Subset>()->representative : rel; }

}  // namespace tufa
