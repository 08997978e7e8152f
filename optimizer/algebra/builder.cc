#include "optimizer/algebra/builder.h"

#include <fmt/core.h>

#include "core/error.h"
#include "core/keys.h"

namespace tufa {
namespace {

const Convention* home_of(Rel rel) {
  if (const Scan* scan = rel.as<Scan>()) return scan->table->convention;
  if (const Subset* subset = rel.as<Subset>()) return subset->representative.home();
  const Convention* home = rel.inputs().empty() ? nullptr : rel.inputs()[0].home();
  return std::ranges::all_of(rel.inputs(), [&](Rel input) { return input.home() == home; }) ? home : nullptr;
}

}  // namespace

Rel Builder::intern(std::unique_ptr<Operator> op, Traits traits) {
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
  node.home = home_of(Rel(&node));

  for (auto [entry, end] = nodes_by_hash_.equal_range(hash); entry != end; ++entry) {
    Rel known = entry->second;
    if (known.traits() == node.traits && known.op().equals(*node.op)) return known;
  }
  return nodes_by_hash_.emplace(hash, &nodes_.emplace_back(std::move(node)))->second;
}

Rel Builder::scan(TablePtr table, std::string_view alias) {
  ColumnList outputs;
  for (const TableColumn& column : table->columns) {
    outputs.push_back(new_column({fmt::format("{}.{}", alias, column.name), column.type, &column}));
  }
  return make(Scan{std::move(table), std::move(outputs)});
}

ColumnId Builder::find_column(Rel rel, std::string_view name) const {
  ColumnList found = rel.columns().list();
  std::erase_if(found, [&](ColumnId id) {
    const ColumnInfo& about = columns()[id];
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
