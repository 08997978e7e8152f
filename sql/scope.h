#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/names.h"
#include "optimizer/algebra/expr.h"

namespace tufa {

/// A column as a query names it. It is an expression, since the column of a USING clause merges two.
struct Field {
  std::string name;
  Expr value;
};

/// An item of FROM that has a name.
struct Range {
  std::string name;
  std::vector<Field> fields;
  std::string source;  // Set for a table with no alias, which `source.table.column` may name.
  ColumnSet primary_key;
};

/// The names that an expression can use.
struct Scope {
  static Scope of(Range range);

  /// Adds the ranges of `other`, but not its fields. Throws if two have one name.
  void add_ranges(const Scope& other);

  /// All that its names can read.
  ColumnSet columns() const;

  /// These throw if nothing, or more than one thing, has the name.
  const Range& range(std::span<const Identifier> qualifiers) const;
  const Field& field(std::span<const Identifier> dotted_name) const;

  std::vector<Range> ranges;
  std::vector<Field> fields;  // Those that need no qualifier, in the order that * lists them.
};

std::vector<size_t> find_fields(std::span<const Field> fields, const Identifier& name);

}  // namespace tufa
