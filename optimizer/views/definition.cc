#include "optimizer/views/definition.h"

#include "core/lists.h"
#include "optimizer/algebra/conditions.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {
namespace {

void add_blocks(Builder& b, Metadata& metadata, Rel rel, std::unordered_map<Rel, Block>& blocks) {
  if (blocks.contains(rel)) return;
  for (const Block::Input& input : blocks.emplace(rel, Block::of(b, metadata, rel)).first->second.inputs) {
    add_blocks(b, metadata, input.rel, blocks);
    for (Rel below : input.rel.inputs()) add_blocks(b, metadata, below, blocks);
  }
}

std::vector<Scan> scans_of(const Query& query) {
  std::vector<Scan> scans;
  ColumnSet read(query.outputs);
  for_each_operator(query.rel, [&](Rel rel) {
    read |= rel.op().reads();
    for (Expr inner : subqueries_in(rel.op())) read |= inner.as_subquery()->outputs();
    if (const auto* scan = rel.as<Scan>()) scans.push_back(*scan);
  });
  for (Scan& scan : scans) {
    const ColumnSet tested = columns_of(map_to_vector(scan.native_tests, &Assignment::value));
    scan.narrow(read | tested);
  }
  return scans;
}

ViewDefinition::Grouping grouping_of(Builder& b, const Aggregate& group, const Block& below,
                                     std::span<const Expr> outputs) {
  auto meaning_of = [&](Expr output) {
    const bool is_usable = output.as_column() || is_determined_by(output, group.keys);
    return is_usable ? std::optional(below.inlined(b, output)) : std::nullopt;
  };
  return {group.input, map_to_vector(group.keys.list(), [&](ColumnId key) { return below.inlined(b, b.column(key)); }),
          map_to_vector(group.calls, [&](const AggregateCall& call) { return below.inlined(b, call); }),
          map_to_vector(outputs, meaning_of)};
}

}  // namespace

ViewDefinition::ViewDefinition(const std::shared_ptr<Builder>& builder, const Query& query) : root_(query.rel) {
  Builder& b = *builder;
  Metadata metadata(b.columns());
  Shared shared{builder, {}, scans_of(query)};
  add_blocks(b, metadata, query.rel, shared.blocks);
  for_each_operator(query.rel, [&](Rel rel) {
    for (Expr inner : subqueries_in(rel.op())) add_blocks(b, metadata, inner.as_subquery()->rel, shared.blocks);
  });
  shared_ = std::make_shared<const Shared>(std::move(shared));

  const Block& top = block_of(query.rel);
  outputs_ = map_to_vector(query.outputs, [&](ColumnId output) { return top.inlined(b, b.column(output)); });
  if (const auto* group = top.inputs[0].rel.as<Aggregate>();
      group != nullptr && top.inputs.size() == 1 && top.where.empty())
    grouping_ = grouping_of(b, *group, block_of(group->input), outputs_);
}

ViewDefinition ViewDefinition::coarsened(std::span<const size_t> outputs) const {
  ViewDefinition tile = *this;
  tile.root_.reset();
  tile.outputs_ = map_to_vector(outputs, [&](size_t output) { return outputs_[output]; });
  Grouping& grouping = tile.grouping_.value();
  grouping.outputs = map_to_vector(outputs, [&](size_t output) { return grouping.outputs[output]; });
  std::erase_if(grouping.keys, [&](Expr key) { return !contains(grouping.outputs, key); });
  return tile;
}

bool ViewDefinition::has_zone(const TimeZone& zone) const {
  const TimeZone& own = shared_->builder->environment().zone;
  return own.name() == zone.name() || (own.is_utc() && zone.is_utc());
}

bool ViewDefinition::has_style(const TextStyle& style) const {
  auto form_of = [](const TextStyle& each) {
    return std::tuple(each.has_iso_intervals, each.escapes_bytes, std::min(each.extra_float_digits, 1));
  };
  return has_zone(style.zone) && form_of(style) == form_of(shared_->builder->environment());
}

}  // namespace tufa
