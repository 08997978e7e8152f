#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/names.h"
#include "optimizer/algebra/expr_builder.h"

namespace tufa {

/// An item of FROM that has a name.
struct Range {
  std::string name;
  std::vector<Field> fields;  // They are expressions, since the column of a USING clause merges two.
  std::string source;         // Set for a table with no alias, which `source.table.column` may name.
  ColumnSet primary_key;
  std::optional<ColumnId> presence;       // NULL in the rows where an outer join has padded the range.
  std::vector<std::string> stored_names;  // Those that a table's whole row has, whatever the aliases of its columns.
  std::vector<Field> hidden_fields;       // Those that only their own names reach.
  bool is_scalar = false;                 // A function's one column, which is also its whole row.
};

/// The names that one level of a query gives its expressions.
struct Scope {
  static Scope of(Range range);

  /// Adds the ranges of `other`, but not its fields. Throws if two have one name.
  void add_ranges(const Scope& other);

  /// These give null if nothing has the name, and throw if more than one thing does.
  const Range* find_range(std::span<const Identifier> qualifiers) const;
  const Field* find_field(std::span<const Identifier> dotted_name) const;

  SqlError no_such_range(const Identifier& name) const;

  std::vector<Range> ranges;
  std::vector<Field> fields;  // Those that need no qualifier, in the order that * lists them.
};

std::vector<size_t> find_fields(std::span<const Field> fields, const Identifier& name);
/// Gives the first fields other names. Throws if there are too few.
void rename_fields(std::span<Field> fields, const std::vector<std::string>& names, std::string_view owner);

}  // namespace tufa
