#include "core/lists.h"
#include "optimizer/algebra/conditions.h"
#include "optimizer/algebra/operators.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {
namespace {

using Keys = std::vector<ColumnSet>;

Keys table_keys(const Metadata& metadata, const Scan& scan) {
  Keys keys;
  for (const Index& index : scan.table->indexes) {
    ColumnSet key;
    for (ColumnId output : scan.outputs) {
      const TableColumn* origin = metadata.columns()[output].origin;
      if (!origin->nullable && contains(index.columns, static_cast<size_t>(origin - scan.table->columns.data())))
        key.add(output);
    }
    if (index.is_unique && key.list().size() == index.columns.size()) keys.push_back(key);
  }
  return keys;
}

/// A key of each input, together, tells the joined rows apart.
Keys combined_key(Metadata& metadata, std::span<const Rel> inputs, const ColumnSet& outputs) {
  ColumnSet key;
  for (Rel input : inputs) {
    if (metadata.unique_keys(input).empty()) return {};
    key |= metadata.unique_keys(input)[0];
  }
  return outputs.contains(key) ? Keys{key} : Keys{};
}

Keys join_keys(Metadata& metadata, const Join& join) {
  if (!join.gives_pairs()) return metadata.unique_keys(join.left);
  if (join.keeps_right()) return {};
  Keys keys;
  if (metadata.is_unique(join.right, matched_columns(join.on, join.right))) keys = metadata.unique_keys(join.left);
  if (join.kind == JoinKind::inner && metadata.is_unique(join.left, matched_columns(join.on, join.left))) {
    append_all(keys, metadata.unique_keys(join.right));
  }
  return keys.empty() ? combined_key(metadata, std::array{join.left, join.right}, join.columns()) : keys;
}

/// The inputs whose rows come through as they are, never padded with NULLs.
std::vector<Rel> intact_inputs(Rel rel) {
  if (const auto* join = rel.as<Join>(); join != nullptr && join->kind != JoinKind::inner) {
    return join->keeps_right() ? std::vector<Rel>() : std::vector{join->left};
  }
  if (const auto* group = rel.as<JoinGroup>()) {
    std::vector<Rel> inputs;
    for (size_t i = 0; i < group->inputs.size(); ++i) {
      if (group->roles[i].kind == JoinKind::inner) inputs.push_back(group->inputs[i]);
    }
    return inputs;
  }
  if (const auto* with = rel.as<With>()) return {with->right};
  bool is_known = rel.is<Join>() || rel.is<Filter>() || rel.is<Prefilter>() || rel.is<Project>() || rel.is<Limit>() ||
                  rel.is<Aggregate>() || rel.is<Window>() || rel.is<KeyFilter>();
  return is_known ? rel.inputs() : std::vector<Rel>();
}

class Constraints final : public MetadataProvider {
 public:
  std::optional<Keys> unique_keys(Metadata& metadata, Rel rel) const override {
    Keys at_most_one_row{ColumnSet()};
    if (const auto* scan = rel.as<Scan>()) return table_keys(metadata, *scan);
    if (const auto* group = rel.as<Aggregate>()) return Keys{group->keys};
    if (const auto* join = rel.as<Join>()) return join_keys(metadata, *join);
    if (rel.is<JoinGroup>()) return combined_key(metadata, rel.inputs(), rel.columns());
    if (const auto* values = rel.as<Values>(); values != nullptr && values->rows.size() <= 1) return at_most_one_row;
    if (const auto* limit = rel.as<Limit>(); limit != nullptr && limit->count.value_or(2) <= 1) return at_most_one_row;

    std::vector<Rel> inputs = intact_inputs(rel);
    Keys keys = inputs.empty() ? Keys() : metadata.unique_keys(inputs[0]);
    std::erase_if(keys, [&](const ColumnSet& key) { return !rel.columns().contains(key); });
    return keys;
  }

  // Only the kinds that something makes use of.
  std::optional<Conjuncts> predicates(Metadata& metadata, Rel rel) const override {
    Conjuncts known;
    auto take = [&](const Conjuncts& conditions) {
      for (Expr condition : conditions) {
        bool is_useful = tested_column(condition) || equated_columns(condition) ||
                         (condition.is_call_to(function_name::is_null) && condition[0].as_column());
        if (is_useful && rel.columns().contains(condition.columns())) known.push_back(condition);
      }
    };
    for (Rel input : intact_inputs(rel)) take(metadata.predicates(input));
    if (const auto* filter = rel.as<Filter>()) take(filter->where);
    if (const auto* group = rel.as<JoinGroup>()) take(group->where);
    if (const auto* join = rel.as<Join>(); join != nullptr && join->kind == JoinKind::inner) take(join->on);
    return known;
  }
};

}  // namespace

const MetadataProvider& constraints() {
  static const Constraints instance;
  return instance;
}

}  // namespace tufa
