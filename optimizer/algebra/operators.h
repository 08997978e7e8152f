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
  /// Tests of a column against constants that only the source can make, since they go by its own collations.
  std::vector<Assignment> native_tests;

  ColumnSet columns() const;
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
  void add_slots(ExprSlots& slots);
  std::string describe(const Columns& names) const;
  bool operator==(const Values&) const = default;
};

struct Filter {
  static constexpr std::string_view name = "Filter";
  Rel input;
  Conjuncts where;

  ColumnSet columns() const { return input.columns(); }
  ColumnSet reads() const { return columns_of(where); }
  void add_slots(ExprSlots& slots) { slots.add(where); }
  std::string describe(const Columns& names) const { return where.to_string(names); }
  bool operator==(const Filter&) const = default;
};

/// Keeps every row that passes, and maybe others. A filter above it has the last word.
struct Prefilter : Filter {
  static constexpr std::string_view name = "Prefilter";
};

/// Keeps every row that can meet one condition of a join above it, and maybe others. The join says, as it runs, which
/// values its other input has for that condition.
struct KeyFilter {
  static constexpr std::string_view name = "KeyFilter";
  Rel input;
  Expr condition;  // Its first argument is of this input's side.
  Expr subject;    // That argument, in this input's columns.
  double share;    // Of the rows, that it is expected to keep.

  ColumnSet columns() const { return input.columns(); }
  ColumnSet reads() const { return subject.columns(); }
  std::string describe(const Columns& names) const { return condition.to_string(names); }
  bool operator==(const KeyFilter&) const = default;
};

/// The input's rows, sent into a source that does not hold them.
struct Shipment {
  static constexpr std::string_view name = "Shipment";
  Rel input;
  const Convention* destination;
  ColumnSet sent;

  ColumnSet columns() const { return sent; }
  ColumnSet reads() const { return sent; }
  void narrow(const ColumnSet& wanted) { sent = sent & wanted; }
  std::string describe(const Columns& names) const { return names.names(sent.list()); }
  bool operator==(const Shipment&) const = default;
};

struct Project {
  static constexpr std::string_view name = "Project";
  Rel input;
  ColumnSet passed;
  std::vector<Assignment> computed;

  ColumnSet columns() const;
  ColumnSet reads() const;
  void narrow(const ColumnSet& wanted);
  void add_slots(ExprSlots& slots);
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
  void add_slots(ExprSlots& slots) { slots.add(on); }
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
  std::vector<Expr> sort_values;  // The arguments are taken in the order of these,
  Ordering order;                 // each in the direction of a key here, whose column means nothing.

  void add_slots(ExprSlots& slots);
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

/// Rows that are computed once, and read by any number of SharedScans in `right`, whose rows it gives.
struct With {
  static constexpr std::string_view name = "With";
  Rel left;
  Rel right;
  ColumnId shared;  // Only a name.
  ColumnSet kept;   // Of the left input's columns.

  ColumnSet columns() const { return right.columns(); }
  ColumnSet reads() const { return kept; }
  std::string describe(const Columns& names) const { return names.name(shared); }
  bool operator==(const With&) const = default;
};

struct SharedScan {
  static constexpr std::string_view name = "SharedScan";
  ColumnId shared;
  Rel like;  // For estimates: has the `sources`, and about as many rows.
  ColumnList outputs;
  ColumnList sources;

  ColumnSet columns() const { return ColumnSet(outputs); }
  static ColumnSet reads() { return {}; }
  void narrow(const ColumnSet& wanted);
  std::string describe(const Columns& names) const { return names.name(shared); }
  bool operator==(const SharedScan&) const = default;
};

/// The rows of `left`, then of `right` again and again until it gives none. Each time, a SharedScan in `right` reads
/// the rows of the time before.
struct Recursion {
  static constexpr std::string_view name = "Recursion";
  Rel left;
  Rel right;
  ColumnId shared;
  ColumnList left_sources;
  ColumnList right_sources;
  ColumnList outputs;  // These also name the columns of the shared rows.
  bool distinct = false;

  ColumnSet columns() const { return ColumnSet(outputs); }
  ColumnSet reads() const { return ColumnSet(left_sources) | ColumnSet(right_sources); }
  std::string describe(const Columns& names) const { return names.name(shared) + (distinct ? " distinct" : ""); }
  bool operator==(const Recursion&) const = default;
};

/// Each row of the input with each row of a subquery, to which it gives the parameters.
struct Lateral {
  static constexpr std::string_view name = "Lateral";
  Rel input;
  Expr subquery;
  ColumnSet outputs;  // Of the subquery's columns.
  bool keeps_unmatched = false;

  ColumnSet columns() const { return input.columns() | outputs; }
  ColumnSet reads() const { return subquery.columns(); }
  void narrow(const ColumnSet& wanted) { outputs = outputs & wanted; }
  void add_slots(ExprSlots& slots) { slots.push_back(&subquery); }
  std::string describe(const Columns& names) const {
    return (keeps_unmatched ? "left " : "") + subquery.to_string(names);
  }
  bool operator==(const Lateral&) const = default;
};

struct SetCall {
  ColumnId column;
  const Function* function;
  std::vector<Expr> args;

  void add_slots(ExprSlots& slots) { slots.add(args); }
  bool operator==(const SetCall&) const = default;
};

/// Each row of the input, as many times as the longest of some set-returning functions has values. The others are
/// padded with NULLs.
struct Expand {
  static constexpr std::string_view name = "Expand";
  Rel input;
  std::vector<SetCall> calls;
  std::optional<ColumnId> ordinality;

  ColumnSet columns() const;
  ColumnSet reads() const;
  std::string describe(const Columns& names) const;
  bool operator==(const Expand&) const = default;
};

/// The rows of its partition that a window function sees from each row.
struct Frame {
  enum class Unit : uint8_t { rows, range, groups };
  enum class Side : uint8_t { unbounded, preceding, current, following };
  enum class Exclusion : uint8_t { none, row, group, ties };

  struct Bound {
    Side side;
    /// With an offset: a bigint, or for a range the last value of `key` that is within it.
    std::optional<ColumnId> value;
    bool operator==(const Bound&) const = default;
  };

  Unit unit = Unit::range;
  Bound start{Side::unbounded};
  Bound end{Side::current};
  std::optional<ColumnId> key;  // For a range with an offset: the sort key, in the type of the bounds.
  Exclusion exclusion = Exclusion::none;
  bool operator==(const Frame&) const = default;
};

struct WindowCall {
  ColumnId column;
  const Function* function;  // A window function or an aggregate.
  ColumnList args;
  std::optional<ColumnId> filter;
  Frame frame;
  bool operator==(const WindowCall&) const = default;
};

/// The input's rows, each with the results of some calls over its partition.
struct Window {
  static constexpr std::string_view name = "Window";
  Rel input;
  Ordering partition;  // Any order of these would do, but it gives its rows in this one.
  Ordering order;      // Rows that tie in this are peers,
  Ordering ties;       // and are taken in this order.
  std::vector<WindowCall> calls;

  Ordering whole_order() const;
  ColumnSet columns() const;
  ColumnSet reads() const;
  void narrow(const ColumnSet& wanted);
  std::string describe(const Columns& names) const;
  bool operator==(const Window&) const = default;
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
