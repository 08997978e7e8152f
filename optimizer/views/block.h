#pragma once

#include "core/cancellation.h"
#include "optimizer/algebra/builder.h"

namespace tufa {

class Metadata;

/// Neighbouring filters, projections and joins, with no trace of the order that they were written in.
struct Block {
  /// A scan, or any other subtree that cannot be taken apart.
  struct Input {
    Rel rel;
    JoinKind kind = JoinKind::inner;  // If not inner, it is the right side of such a join with the inputs before it.
    Conjuncts on;
    bool is_lossless = false;  // Joining it neither drops a row nor repeats one.
  };

  static Block of(Builder& b, Metadata& metadata, Rel rel);

  /// In the columns of the inputs.
  Expr inlined(Builder& b, Expr expr) const;
  AggregateCall inlined(Builder& b, AggregateCall call) const;
  /// Those of the inputs' columns that the conditions read.
  ColumnSet reads() const;
  /// Those of the inner inputs that their tables declare NOT NULL.
  ColumnSet never_null(const Columns& columns) const;
  /// Leaves out the lossless inputs that neither the conditions nor `used` read.
  void drop_unread(const ColumnSet& used);
  /// The rows again, with the columns of the inputs.
  Rel rows(Builder& b) const;

  std::vector<Input> inputs;  // The inner ones first.
  Conjuncts where;
  std::vector<Assignment> values;  // Of the columns that were computed on the way.
};

/// A query as it is compared with others: simplified, with joins for its subqueries, and with nothing computed that is
/// not used. Filters stay where they were written, and scans keep all their columns.
Query in_comparable_form(Builder& b, Query query, const Cancellation& cancellation);
/// The last of those steps.
Query without_unused_work(Builder& b, Query query);

/// Those of subqueries too.
void for_each_operator(Rel rel, const std::function<void(Rel)>& visit);

}  // namespace tufa
