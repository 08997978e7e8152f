#include "optimizer/algebra/traits.h"

#include "core/lists.h"
#include "optimizer/convention.h"

namespace tufa {

ColumnSet columns_of(const Ordering& order) { return ColumnSet(map_to_vector(order, &SortKey::column)); }

Ordering ascending(std::span<const ColumnId> columns) {
  return map_to_vector(columns, [](ColumnId column) { return SortKey{column}; });
}

std::string to_string(const Ordering& order, const Columns& columns) {
  return join(order, ", ", [&](const SortKey& key) {
    std::string text = columns.name(key.column) + (key.descending ? " DESC" : "");
    if (key.nulls_first != key.descending) text += key.nulls_first ? " NULLS FIRST" : " NULLS LAST";
    return text;
  });
}

bool Traits::satisfies(const Traits& required) const {
  auto is_met = [&](const TraitPtr& wanted) {
    return std::ranges::any_of(others, [&](const TraitPtr& trait) { return trait->satisfies(*wanted); });
  };
  return convention == required.convention &&
         std::ranges::mismatch(order, required.order).in2 == required.order.end() &&
         std::ranges::all_of(required.others, is_met);
}

std::string Traits::to_string(const Columns& columns) const {
  std::string text = is_logical() ? "Logical" : convention->name();
  if (!order.empty()) text += " by " + tufa::to_string(order, columns);
  for (const TraitPtr& trait : others) text += ", " + trait->to_string();
  return text;
}

bool Traits::operator==(const Traits& other) const {
  return convention == other.convention && order == other.order &&
         std::ranges::equal(others, other.others, {}, &Trait::to_string, &Trait::to_string);
}

}  // namespace tufa
