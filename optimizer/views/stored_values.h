#pragma once

#include <unordered_map>

#include "core/types/time_unit.h"
#include "optimizer/views/facts.h"

namespace tufa {

/// Computes a query's expressions from the columns that a view has stored.
class StoredValues {
 public:
  /// `facts` hold for the view's rows. The columns in `others` are of tables that are joined with those.
  StoredValues(ExprBuilder& b, const Facts& facts, ColumnSet others)
      : b_(b), facts_(facts), others_(std::move(others)) {}

  void add(Expr meaning, Expr stored);
  /// A group's key stands for values that are equal, and may yet differ, as 1.0 and 1.00 do.
  void add_key(Expr meaning, Expr stored);

  std::optional<Expr> value(Expr wanted) const { return derive(facts_.canonical(wanted), false); }
  /// One that is equal, for grouping or comparing.
  std::optional<Expr> key(Expr wanted) const { return derive(facts_.canonical(wanted), true); }

 private:
  struct Stored {
    Expr value;
    bool is_identical;
  };
  /// The first moment of the day, the month or the like that `subject` is in.
  struct Period {
    Expr subject;
    TimeUnit unit;
    Expr start;
  };

  void add_periods(Expr meaning, Expr stored);
  std::optional<Expr> derive(Expr wanted, bool may_be_equal) const;
  std::optional<Expr> from_periods(Expr wanted) const;
  std::optional<Expr> start_within(Expr subject, TimeUnit unit) const;
  bool splits_no_period(Expr comparison, TimeUnit unit) const;
  bool is_in_utc(Expr time) const;

  ExprBuilder& b_;
  const Facts& facts_;
  ColumnSet others_;
  std::unordered_map<Expr, Stored> stored_;
  std::vector<Period> periods_;
};

}  // namespace tufa
