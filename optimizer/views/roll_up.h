#pragma once

#include "optimizer/algebra/builder.h"
#include "optimizer/views/stored_values.h"

namespace tufa {

/// The aggregate that combines the results of `call` over the parts of a group. Nothing if none does so exactly.
std::optional<std::string_view> combining_function(const AggregateCall& call, Type result);

/// Computes a query's aggregate calls from the groups of a view.
class RollUp {
 public:
  /// `values` has the view's keys. Unless `has_keys`, its one row may stand for no rows at all.
  RollUp(Builder& b, const Facts& facts, const StoredValues& values, bool has_keys)
      : b_(b), facts_(facts), values_(values), has_keys_(has_keys) {}

  void add(const AggregateCall& call, Expr stored) { stored_.emplace_back(canonical(call), stored); }

  /// Where each of the query's groups is one row of the view.
  std::optional<Expr> of_one_row(const AggregateCall& call) const;
  /// Where it is any number of them, or with `is_at_most_one`, one or none. The result reads the columns of `steps`.
  std::optional<Expr> of_many_rows(const AggregateCall& call, bool is_at_most_one);
  const std::vector<AggregateCall>& steps() const { return steps_; }

 private:
  AggregateCall canonical(AggregateCall call) const;
  std::optional<Expr> find(const AggregateCall& call) const;
  std::optional<Expr> find(std::string_view function, std::vector<Expr> args, const AggregateCall& like) const;
  std::optional<Expr> part(std::string_view function, const AggregateCall& call) const;
  std::optional<Expr> part_of_case(std::string_view function, const AggregateCall& call) const;
  std::optional<Expr> combined(const AggregateCall& call, const Conjuncts& filter);
  std::optional<Expr> over_keys(AggregateCall call);
  Expr step(std::string_view function, Expr value, const Conjuncts& filter);

  Builder& b_;
  const Facts& facts_;
  const StoredValues& values_;
  bool has_keys_;
  std::vector<std::pair<AggregateCall, Expr>> stored_;
  std::vector<AggregateCall> steps_;
};

}  // namespace tufa
