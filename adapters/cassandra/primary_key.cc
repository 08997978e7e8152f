#include "adapters/cassandra/primary_key.h"

#include "core/lists.h"

namespace tufa::cassandra {

using enum CqlKind;

// Partitions go by their keys' bytes, so there 1.0 is not 1.00. Nowhere is 0 the same as -0, and Tufa's times have
// lost their nanoseconds. A uuid is ordered by its version and its time.
bool KeyColumn::has_exact_order() const {
  constexpr std::array kinds{ascii, bigint, blob, boolean, date, int4, smallint, text, timestamp, tinyint, varint};
  return !is_masked && (contains(kinds, kind) || (kind == decimal && !is_of_partition));
}

bool KeyColumn::has_exact_equality() const {
  return has_exact_order() || (!is_masked && (kind == uuid || kind == timeuuid || kind == inet));
}

}  // namespace tufa::cassandra
