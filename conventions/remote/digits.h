#pragma once

#include <map>

#include "optimizer/algebra/rel.h"

namespace tufa {

/// Of an exact number: no value has more than `whole` digits before its point, and all have `scale` after it.
struct Digits {
  static constexpr int most_fixed = 38;  // What a decimal of 128 bits holds.

  int precision() const { return std::max(whole + scale, 1); }
  bool fits_fixed_size() const { return precision() <= most_fixed; }
  bool operator==(const Digits&) const = default;

  int whole;
  int scale;
};

/// Tells the digits of numbers from their types, or from how they are computed.
class KnownDigits {
 public:
  explicit KnownDigits(const Columns& columns) : columns_(&columns) {}

  /// Takes in the columns that `rel` computes. A sum is taken to fit a fixed size, so whatever holds it in one must
  /// fail if it does not.
  void learn(Rel rel);
  std::optional<Digits> of(ColumnId column) const;
  std::optional<Digits> of(Expr expr) const;

 private:
  std::optional<Digits> of_call(Expr call) const;
  void note(ColumnId column, std::optional<Digits> digits);

  const Columns* columns_;
  std::map<ColumnId, Digits> learned_;
};

/// Nothing if too few whole digits would be left.
std::optional<Digits> digits_of_sum(Digits term);

}  // namespace tufa
