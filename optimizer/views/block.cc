#include "optimizer/views/block.h"

#include "core/lists.h"
#include "optimizer/algebra/conditions.h"
#include "optimizer/hep/hep.h"
#include "optimizer/metadata/metadata.h"
#include "optimizer/rules/rules.h"
#include "optimizer/rules/simplify.h"

namespace tufa {
namespace {

Conjuncts inlined_in(Builder& b, const Block& block, const Conjuncts& conditions) {
  Conjuncts all;
  for (Expr condition : conditions) all.add(block.inlined(b, condition));
  return all;
}

// A condition that can raise would meet rows that a filter below the join has dropped.
std::optional<Block> of_join(Builder& b, Metadata& metadata, const Join& join) {
  if (join.keeps_right()) return std::nullopt;
  Block block = Block::of(b, metadata, join.left);
  const Block right = Block::of(b, metadata, join.right);
  if (join.kind == JoinKind::inner) {
    append_all(block.inputs, right.inputs);
    std::ranges::stable_sort(block.inputs, {}, [](const Block::Input& each) { return each.kind != JoinKind::inner; });
    append_all(block.values, right.values);
    block.where = block.where.followed_by(right.where).followed_by(inlined_in(b, block, join.on));
    return block;
  }
  Block::Input input{join.right, join.kind, inlined_in(b, block, join.on)};
  if (std::ranges::any_of(input.on, &Expr::can_raise)) return std::nullopt;
  // What a padded side computes is NULL in the rows that are padded, so it cannot be inlined.
  if (right.inputs.size() == 1 && right.values.empty() && std::ranges::none_of(right.where, &Expr::can_raise))
    input = {right.inputs[0].rel, join.kind, right.where.followed_by(input.on)};
  input.is_lossless =
      join.kind == JoinKind::left && metadata.is_unique(input.rel, matched_columns(input.on, input.rel));
  block.inputs.push_back(std::move(input));
  return block;
}

Rel without_unused_work(Builder& b, Rel rel, const ColumnSet& wanted) {
  if (rel.is<Scan>()) return rel;
  rel = b.narrowed(rel, wanted);
  const ColumnSet needed = wanted | rel.op().reads();
  rel = b.with_inputs(rel, map_to_vector(rel.inputs(), [&](Rel in) { return without_unused_work(b, in, needed); }));
  const bool is_idle = (rel.is<Project>() && rel.as<Project>()->computed.empty()) ||
                       (rel.is<Window>() && rel.as<Window>()->calls.empty());
  return is_idle ? rel.inputs()[0] : rel;
}

}  // namespace

Block Block::of(Builder& b, Metadata& metadata, Rel rel) {
  Block whole{{{rel}}};
  if (std::ranges::any_of(rel.op().exprs(), &Expr::is_volatile)) return whole;
  if (const auto* join = rel.as<Join>()) return of_join(b, metadata, *join).value_or(whole);
  if (!rel.is<Filter>() && !rel.is<Project>()) return whole;
  Block block = of(b, metadata, rel.inputs()[0]);
  if (const auto* filter = rel.as<Filter>()) {
    block.where = block.where.followed_by(inlined_in(b, block, filter->where));
    return block;
  }
  for (const auto& [column, value] : rel.as<Project>()->computed)
    block.values.push_back({column, block.inlined(b, value)});
  return block;
}

Expr Block::inlined(Builder& b, Expr expr) const {
  const Expr whole = b.substitute(expr, values);
  return whole != expr ? simplify(b, whole) : expr;
}

AggregateCall Block::inlined(Builder& b, AggregateCall call) const {
  call.filter = inlined_in(b, *this, call.filter);
  for (std::vector<Expr>* list : {&call.args, &call.sort_values}) {
    for (Expr& each : *list) each = inlined(b, each);
  }
  return call;
}

ColumnSet Block::reads() const {
  ColumnSet all = columns_of(where);
  for (const Input& input : inputs) all |= columns_of(input.on);
  return all;
}

ColumnSet Block::never_null(const Columns& columns) const {
  ColumnSet all;
  for (const Input& input : inputs) {
    if (input.kind != JoinKind::inner || !input.rel.is<Scan>()) continue;
    for (ColumnId id : input.rel.as<Scan>()->outputs) {
      if (!columns[id].origin->nullable) all.add(id);
    }
  }
  return all;
}

void Block::drop_unread(const ColumnSet& used) {
  ColumnSet read = used | columns_of(where);
  for (auto i = std::ssize(inputs) - 1; i >= 0; --i) {
    if (inputs[i].is_lossless && !read.intersects(inputs[i].rel.columns())) {
      inputs.erase(inputs.begin() + i);
    } else {
      read |= columns_of(inputs[i].on);
    }
  }
}

Rel Block::rows(Builder& b) const {
  Rel joined = inputs[0].rel;
  for (const Input& input : std::span(inputs).subspan(1)) joined = b.join(joined, input.rel, input.kind, input.on);
  return b.filter(joined, where);
}

Query without_unused_work(Builder& b, Query query) {
  query.rel = without_unused_work(b, query.rel, ColumnSet(query.outputs) | columns_of(query.order));
  return query;
}

Query in_comparable_form(Builder& b, Query query, const Cancellation& cancellation) {
  static const Program program{{lateral_guard_rules(), MatchOrder::bottom_up, Repeat::once},
                               {concatenated(simplify_rules(), subquery_rules())},
                               {concatenated(simplify_rules(), outer_join_rules())}};
  Metadata metadata(b.columns());
  query = without_unused_work(b, std::move(query));
  query.rel = rewrite(b, metadata, query.rel, {}, program, cancellation);
  return without_unused_work(b, std::move(query));
}

void for_each_operator(Rel rel, const std::function<void(Rel)>& visit) {
  visit(rel);
  for (Rel input : rel.inputs()) for_each_operator(input, visit);
  for (Expr inner : subqueries_in(rel.op())) for_each_operator(inner.as_subquery()->rel, visit);
}

}  // namespace tufa
