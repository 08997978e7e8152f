#pragma once

#include "conventions/source_convention.h"

// For sources that work on one table at a time, in a language of their own. The rules are here. A subclass says which
// reads it can make, and writes them.

namespace tufa {

/// What a chain of operators over one scan comes to: its filters, then its grouping, its order and its limit.
struct TableRead {
  /// Nothing unless the operators are of those kinds, and in that order. They may be logical.
  static std::optional<TableRead> of(Rel rel);

  TablePtr table;
  Conjuncts where;  // The source has the last word on these,
  Conjuncts hints;  // but may keep rows that fail these, which Tufa checks again.
  std::vector<const KeyFilter*> keys;
  const Aggregate* grouping = nullptr;
  Ordering order;
  std::optional<int64_t> limit;
};

class TableConvention : public SourceConvention {
 public:
  using SourceConvention::SourceConvention;

  Rules scan_rules() const override { return plain_scan_rules(); }
  Rules pushdown_rules() const override;
  bool can_run(Builder& b, Rel rel) const override { return !obstacle_to(b, rel); }
  std::optional<std::string> obstacle_to(Builder& b, Rel rel) const override;
  Cost cost(Rel rel, double rows, Metadata& metadata) const override;

 protected:
  /// Why the source cannot give just the rows of this read. Its hints and keys are never in the way.
  virtual std::optional<std::string> obstacle_to_read(const TableRead& read, const Columns& columns) const = 0;
  /// Of conditions that are to be added to a read: those that the source is sure to apply exactly,
  virtual Conjuncts exact(const TableRead& read, const Conjuncts& conditions, const Columns& columns) const = 0;
  /// and those that it may be able to use as hints.
  virtual Conjuncts usable(const TableRead& /*read*/, const Conjuncts& /*conditions*/,
                           const Columns& /*columns*/) const {
    return {};
  }

 private:
  template <class Op>
  std::optional<Rel> push(Match& match, const Op& op, const Ordering& delivered = {}) const;
};

}  // namespace tufa
