#pragma once

#include "conventions/remote/dialect.h"

namespace tufa::sqlite {

/// What `TableColumn::native` holds.
struct NativeColumn {
  std::string declared_type;
  bool is_of_a_table = true;      // In a view, the declared type is only that of the first branch.
  bool is_enforced = false;       // The rowid, or a column of a STRICT table: it holds nothing but its type.
  bool may_hold_numbers = false;  // Which Tufa reads as text, in a text column.
  bool is_utf8 = true;
};

const NativeColumn& native(const TableColumn& column);
const Dialect& dialect();

}  // namespace tufa::sqlite
