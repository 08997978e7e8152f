#pragma once

#include "conventions/remote/dialect.h"

namespace tufa::postgres {

/// What `TableColumn::native` holds.
struct NativeColumn {
  bool is_read_as_text = false;  // An enum, citext, or a type that Tufa lacks.
  bool equals_by_bytes = true;   // False under a nondeterministic collation.
  bool orders_by_bytes = false;
  std::string collation;    // Its name, as SQL, unless it is the database's.
  std::string citext;       // Likewise the name of that type, if the column is of it.
  std::string enumeration;  // And that of its enum.
  std::string postgis;      // For a geometry: the schema of its type, if that may be used.
};

/// Outside UTF-8, neither the server's byte order nor its characters are Tufa's.
const Dialect& dialect(bool is_utf8);

/// Whether an index on the column is in Tufa's order.
bool is_sorted_as_it_is(const TableColumn& column);

}  // namespace tufa::postgres
