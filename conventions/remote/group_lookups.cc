#include "conventions/remote/group_lookups.h"

#include "conventions/enumerable/key_filters.h"
#include "conventions/remote/pushable.h"
#include "conventions/table_access.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {
namespace {

const Scan* grouped_table(Rel rel) {
  rel = logical(rel);
  if (rel.is<Filter>() || rel.is<Project>()) return grouped_table(rel.inputs()[0]);
  return rel.is<Aggregate>() ? table_under(rel.inputs()[0]) : nullptr;
}

std::optional<Join> looking_right_up(Match& match, const Translator& translator, const Join& join) {
  // A group is computed again for each left row that asks for it, and there may be many more of those than expected.
  constexpr double largest_group = 1000;
  constexpr double largest_share = 0.25;
  const Scan* scan = grouped_table(join.right);
  if (scan == nullptr) return std::nullopt;
  Join narrowed = join;
  bool has_index = false;
  for (Expr each : join.on) {
    const bool is_key = each.is_call_to("=") && equated_columns(each);
    const std::optional<Expr> condition = is_key ? as_key_condition(match.b, each, join.right) : std::nullopt;
    if (!condition || !reads_only((*condition)[1], join.left)) continue;
    const TableColumn* key = translator.origin_of(*ordered_column((*condition)[0]));
    if (key == nullptr || !key->distinct_values) continue;
    const double share = match.metadata.rows(join.left) / *key->distinct_values;
    const std::optional<Rel> filtered = with_key_filter(match.b, narrowed.right, *condition, share);
    if (!filtered) continue;
    narrowed.right = *filtered;
    has_index |= index_on(*scan, key) != nullptr && share <= largest_share && (*condition)[0].as_column() &&
                 match.metadata.table_rows(join.right) / *key->distinct_values <= largest_group;
  }
  return has_index ? std::optional(narrowed) : std::nullopt;
}

}  // namespace

std::vector<Join> with_group_lookups(Match& match, const Translator& translator, const Join& join) {
  if (!translator.dialect().is_complete() || !translator.is_for_execution() || join.keeps_right()) return {};
  std::vector<Join> ways;
  auto add = [&](const Join& way) {
    const std::optional<Join> found = looking_right_up(match, translator, way);
    if (found && !find_obstacle(translator, match.b.make(join))) ways.push_back(*found);
  };
  add(join);
  if (join.kind == JoinKind::inner) add({join.right, join.left, join.kind, join.on});
  return ways;
}

}  // namespace tufa
