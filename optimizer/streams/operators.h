#pragma once

#include "optimizer/algebra/operators.h"

// A stream's plan is run again and again, in rounds. In each, a StreamScan gives the rows that have come since the
// last, and the usual operators work on those. Only the others here keep anything from one round to the next.

namespace tufa {

/// A promise about a column: no later round has a row in which it is less than `floor` is at the end of this one.
struct Rising {
  ColumnId column;
  Expr floor;  // Of watermarks, which are parameters.
  bool operator==(const Rising&) const = default;
};

struct StreamScan {
  static constexpr std::string_view name = "StreamScan";
  TablePtr table;
  ColumnList outputs;
  ColumnId watermark;  // The parameter that has the floor of its event time. It also tells scans apart.
  Conjuncts hints;     // Rows that fail one are not needed.

  ColumnSet columns() const { return ColumnSet(outputs); }
  static ColumnSet reads() { return {}; }
  void narrow(const ColumnSet& wanted);
  std::string describe(const Columns& names) const;
  bool operator==(const StreamScan&) const = default;
};

/// Gives a group once one of its rising keys is below its floor.
struct WindowedAggregate : Aggregate {
  static constexpr std::string_view name = "WindowedAggregate";
  std::vector<Rising> rising;

  std::string describe(const Columns& names) const;
  bool operator==(const WindowedAggregate&) const = default;
};

/// Groups the rows of equal keys that follow each other within a gap. No round's rows are before those of the last.
struct SessionAggregate : Aggregate {
  static constexpr std::string_view name = "SessionAggregate";
  ColumnId start;  // One more key, which it makes.
  Rising time;
  Expr gap;  // A constant.

  ColumnSet columns() const { return Aggregate::columns() | ColumnSet::of(start); }
  ColumnSet reads() const { return Aggregate::reads() | ColumnSet::of(time.column); }
  std::string describe(const Columns& names) const;
  bool operator==(const SessionAggregate&) const = default;
};

/// Gives a row once one of its rising columns is below its floor. So all rows that agree on those come in one round,
/// where the usual sort, grouping or window can have them.
struct Holdback {
  static constexpr std::string_view name = "Holdback";

  /// The rows of earlier rounds that a sliding frame can still reach. They are given again, before the new ones.
  struct History {
    ColumnId is_new;
    Ordering order;
    int64_t last_rows = 0;       // Those that are last in that order,
    std::vector<Rising> ranges;  // and those in which one of these columns is not below its floor.
    bool operator==(const History&) const = default;
  };

  Rel input;
  ColumnSet kept;
  std::vector<Rising> until;
  std::optional<History> history;

  ColumnSet columns() const { return history ? kept | ColumnSet::of(history->is_new) : kept; }
  ColumnSet reads() const;
  void narrow(const ColumnSet& wanted) { kept = kept & wanted; }
  std::string describe(const Columns& names) const;
  bool operator==(const Holdback&) const = default;
};

/// Counts the rows of all rounds, and ends the stream at the last.
struct StreamLimit : Limit {
  static constexpr std::string_view name = "StreamLimit";
};

/// The watermarks that the operator waits for.
ColumnSet watermarks_of(Rel rel);

}  // namespace tufa
