#include "optimizer/algebra/builder.h"

#include <fmt/core.h>

#include "core/error.h"
#include "core/keys.h"
#include "core/lists.h"
#include "core/polling.h"
#include "optimizer/streams/operators.h"

namespace tufa {
void Builder::derive_home(Rel::Node& node) {
  const Rel rel(&node);
  if (rel.is<Scan>() || rel.is<Shipment>()) {
    node.reads_tables = true;
    node.only_source = rel.is<Scan>() ? rel.as<Scan>()->table->convention : rel.as<Shipment>()->destination;
    return;
  }
  node.reads_tables = node.reads_a_stream = rel.is<StreamScan>();
  for (Rel input : rel.is<Subset>() ? std::vector{logical(rel)} : rel.inputs()) {
    node.reads_a_stream |= input.reads_a_stream();
    node.shared_rows |= input.node_->shared_rows;
    if (!input.reads_tables()) continue;
    const bool agrees = !std::exchange(node.reads_tables, true) || node.only_source == input.node_->only_source;
    node.only_source = agrees ? input.node_->only_source : nullptr;
  }
  if (const auto* read = rel.as<SharedScan>()) node.shared_rows.add(read->shared);
  if (const auto* with = rel.as<With>()) node.shared_rows = node.shared_rows - ColumnSet::of(with->shared);
  if (const auto* recursion = rel.as<Recursion>())
    node.shared_rows = node.shared_rows - ColumnSet::of(recursion->shared);
}

Rel Builder::intern(std::unique_ptr<Operator> op, Traits traits) {
  poll_cancellation();
  Rel::Node node{.op = std::move(op), .traits = std::move(traits), .id = nodes_.size()};
  node.kind = &node.op->kind();
  node.columns = node.op->columns();
  uint64_t hash = mix_hash(std::hash<const void*>()(node.kind), node.columns.hash());
  hash = mix_hash(hash, std::hash<const void*>()(node.traits.convention));
  for (const SortKey& key : node.traits.order) hash = mix_hash(hash, static_cast<uint64_t>(key.column));
  for (const Rel* input : node.op->input_slots()) {
    node.inputs.push_back(*input);
    hash = mix_hash(hash, input->id());
  }

  for (auto [entry, end] = nodes_by_hash_.equal_range(hash); entry != end; ++entry) {
    Rel known = entry->second;
    if (known.traits() == node.traits && known.op().equals(*node.op)) return known;
  }
  derive_home(node);
  return nodes_by_hash_.emplace(hash, &nodes_.emplace_back(std::move(node)))->second;
}

Rel Builder::scan(TablePtr table, std::string_view alias) {
  ColumnList outputs;
  for (const TableColumn& column : table->columns) {
    outputs.push_back(new_column({fmt::format("{}.{}", alias, column.name), column.type, &column, table->convention}));
  }
  return make(Scan{std::move(table), std::move(outputs)});
}

ColumnId Builder::find_column(Rel rel, std::string_view name) const {
  ColumnList found = rel.columns().list();
  std::erase_if(found, [&](ColumnId id) {
    const ColumnInfo& about = columns()[id];
    if (about.origin != nullptr && about.origin->is_spatial_twin) return true;
    return about.name != name && (about.origin == nullptr || about.origin->name != name);
  });
  if (found.empty()) throw SqlError(sqlstate::undefined_column, R"(column "{}" does not exist)", name);
  if (found.size() > 1) throw SqlError(sqlstate::ambiguous_column, R"(column reference "{}" is ambiguous)", name);
  return found[0];
}

AggregateCall Builder::aggregate_call(std::string_view function, std::vector<Expr> args) {
  const Function& resolved = resolve(function, args);
  if (!resolved.is_aggregate())
    throw SqlError(sqlstate::wrong_object_type, "{} is not an aggregate function", function);
  const ColumnId result = new_column({resolved.name, result_of(resolved, args)});
  return {result, &resolved, std::move(args)};
}

Rel Builder::filter(Rel input, Conjuncts where) {
  return where.empty() ? input : make(Filter{input, std::move(where)});
}

Rel Builder::project(Rel input, std::vector<Assignment> computed) {
  return computed.empty() ? input : make(Project{input, input.columns(), std::move(computed)});
}

Rel Builder::aggregate(Rel input, ColumnSet keys, std::vector<AggregateCall> calls) {
  return make(Aggregate{input, std::move(keys), std::move(calls)});
}

Rel Builder::limit(Rel input, Ordering order, int64_t offset, std::optional<int64_t> count) {
  return offset == 0 && !count ? input : make(Limit{input, std::move(order), offset, count});
}

Expr Builder::rank(Rel& rel, std::string_view function, Ordering partition, Ordering order) {
  const ColumnId result = new_column({std::string(function), TypeId::int8});
  rel = make(Window{rel, std::move(partition), std::move(order), {}, {{result, functions().find(function, {})}}});
  return column(result);
}

ColumnId Builder::as_column(Rel& rel, Expr value, std::string name) {
  if (std::optional<ColumnId> known = value.as_column()) return *known;
  const ColumnId result = new_column({std::move(name), value.type()});
  rel = project(rel, {{result, value}});
  return result;
}

Rel Builder::with_exprs(Rel rel, const std::function<Expr(Expr)>& change) {
  std::unique_ptr<Operator> op = rel.op().clone();
  for (Expr* slot : op->expr_slots()) *slot = change(*slot);
  return intern(std::move(op), rel.traits());
}

Rel Builder::with_subqueries(Rel rel, const std::function<Subquery(Subquery)>& change) {
  std::unordered_map<Expr, Expr> changed;
  auto apply = [&](Expr expr) {
    return replace(expr,
                   [&](Expr part) { return changed.contains(part) ? std::optional(changed.at(part)) : std::nullopt; });
  };
  for (Expr expr : subqueries_in(rel.op())) {
    const Subquery& before = *expr.as_subquery();
    Subquery after = change(before);
    if (after.rel != before.rel || after.value != before.value)
      changed.emplace(expr, subquery(std::move(after), map_to_vector(expr.args(), apply)));
  }
  return changed.empty() ? rel : with_exprs(rel, apply);
}

Rel Builder::require(Rel rel, Traits traits) { return make(Subset{logical(rel)}, std::move(traits)); }

Rel Builder::with_inputs(Rel rel, std::span<const Rel> inputs) {
  if (std::ranges::equal(inputs, rel.inputs())) return rel;
  std::unique_ptr<Operator> op = rel.op().clone();
  for (size_t i = 0; Rel * slot : op->input_slots()) *slot = inputs[i++];
  return intern(std::move(op), rel.traits());
}

Rel Builder::narrowed(Rel rel, const ColumnSet& wanted) {
  std::unique_ptr<Operator> op = rel.op().clone();
  op->narrow(wanted);
  return intern(std::move(op), rel.traits());
}

}  // namespace tufa
