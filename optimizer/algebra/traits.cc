#include "optimizer/algebra/traits.h"

#include "core/lists.h"

namespace tufa {

ColumnSet columns_of(const Ordering& order) { return ColumnSet(map_to_vector(order, &SortKey::column)); }

std::string to_string(const Ordering& order, const Columns& columns) {
  return join(order, ", ", [&](const SortKey& key) {
    std::string text = columns.name(key.column) + (key.descending ? " DESC" : "");
    if (key.nulls_first != key.descending) text += key.nulls_first ? " NULLS FIRST" : " NULLS LAST";
    return text;
  });
}

bool Traits::satisfies(const Traits& required) const {
  return convention == required.convention && std::ranges::mismatch(order, required.order).in2 == required.order.end();
}

}  // namespace tufa
