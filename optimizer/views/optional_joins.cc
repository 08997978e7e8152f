#include "optimizer/views/optional_joins.h"

#include "core/lists.h"
#include "optimizer/algebra/conditions.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {
namespace {

/// The conditions that join an input, if that is all that is asked of it and they make a reference.
std::optional<Conjuncts> as_reference(Builder& b, Metadata& metadata, const Block& block, Rel input,
                                      const std::function<bool(const Reference&)>& wanted) {
  ColumnSet others;
  for (const Block::Input& each : block.inputs) {
    if (each.kind == JoinKind::inner && each.rel != input) others |= each.rel.columns();
  }
  Conjuncts on;
  for (Expr condition : block.where) {
    if (!input.columns().intersects(condition.columns())) continue;
    std::optional<std::pair<ColumnId, ColumnId>> pair = equated_columns(condition);
    if (pair && input.columns().contains(pair->first)) std::swap(pair->first, pair->second);
    if (!pair || !others.contains(pair->first)) return std::nullopt;
    on.add(condition);
  }
  if (on.empty() || !metadata.is_unique(input, matched_columns(on, input))) return std::nullopt;
  Reference reference{*input.as<Scan>()->table};
  const ColumnSet referring = columns_of(on) - input.columns();
  for (const Block::Input& each : block.inputs) {
    const auto* scan = each.rel.as<Scan>();
    if (scan == nullptr || !ColumnSet(scan->outputs).contains(referring)) continue;
    reference.from = scan->table.get();
    reference.columns = map_to_vector(referring.list(), [&](ColumnId id) { return b.columns()[id].origin->name; });
  }
  return wanted(reference) ? std::optional(on) : std::nullopt;
}

/// Returns the tests for a match. A table that another refers through is taken after that other.
std::vector<Assignment> loosen(Builder& b, Metadata& metadata, Block& block,
                               const std::function<bool(const Reference&)>& wanted) {
  std::vector<Assignment> tests;
  auto inner_inputs = std::ranges::count(block.inputs, JoinKind::inner, &Block::Input::kind);
  for (auto i = inner_inputs - 1; i >= 0; --i) {
    const Rel input = block.inputs[i].rel;
    const std::optional<Conjuncts> on =
        input.is<Scan>() ? as_reference(b, metadata, block, input, wanted) : std::nullopt;
    if (!on) continue;
    std::erase_if(block.where, [&](Expr condition) { return contains(*on, condition); });
    block.inputs.erase(block.inputs.begin() + i);
    i = --inner_inputs;
    block.inputs.insert(block.inputs.begin() + inner_inputs, {input, JoinKind::left, *on});
    const Expr key = b.column((columns_of(*on) & input.columns()).list()[0]);
    tests.push_back({b.new_column({"has_" + input.as<Scan>()->table->name, TypeId::boolean}),
                     b.call(function_name::is_not_null, {key})});
  }
  return tests;
}

}  // namespace

Query with_optional_joins(Builder& b, Query query, const std::function<bool(const Reference&)>& wanted) {
  Metadata metadata(b.columns());
  Block top = Block::of(b, metadata, query.rel);
  const auto* group = top.inputs.size() == 1 ? top.inputs[0].rel.as<Aggregate>() : nullptr;
  if (group != nullptr && (group->keys.empty() || !top.where.empty())) return query;
  Block block = group != nullptr ? Block::of(b, metadata, group->input) : top;
  const std::vector<Assignment> tests = loosen(b, metadata, block, wanted);
  if (tests.empty()) return query;
  const ColumnList flags = map_to_vector(tests, &Assignment::column);
  query.rel = b.project(block.rows(b), concatenated(block.values, tests));
  if (group != nullptr)
    query.rel = b.project(b.aggregate(query.rel, group->keys | ColumnSet(flags), group->calls), top.values);
  for (ColumnId flag : flags) query.names.push_back(b.columns()[flag].name);
  append_all(query.outputs, flags);
  return without_unused_work(b, std::move(query));
}

}  // namespace tufa
