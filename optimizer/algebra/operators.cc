#include "optimizer/algebra/operators.h"

#include <fmt/core.h>

#include "core/lists.h"

namespace tufa {
namespace {

std::string print_list(std::span<const Expr> exprs, const Columns& names) {
  return join(exprs, ", ", [&](Expr expr) { return expr.to_string(names); });
}

}  // namespace

void Scan::narrow(const ColumnSet& wanted) {
  std::erase_if(outputs, [&](ColumnId column) { return !wanted.contains(column); });
}

std::string Scan::describe(const Columns& /*names*/) const { return table->source + "." + table->name; }

std::string Values::describe(const Columns& names) const {
  constexpr size_t most_shown = 3;
  if (rows.empty() || rows.size() > most_shown) return fmt::format("{} rows", rows.size());
  return join(rows, ", ", [&](const std::vector<Expr>& row) { return "(" + print_list(row, names) + ")"; });
}

ColumnSet Project::columns() const { return passed | ColumnSet(map_to_vector(computed, &Assignment::column)); }

ColumnSet Project::reads() const { return passed | columns_of(map_to_vector(computed, &Assignment::value)); }

void Project::narrow(const ColumnSet& wanted) {
  passed = passed & wanted;
  std::erase_if(computed, [&](const Assignment& assignment) { return !wanted.contains(assignment.column); });
}

std::string Project::describe(const Columns& names) const {
  return join(computed, ", ", [&](const Assignment& assignment) {
    return assignment.value.to_string(names) + " AS " + names.name(assignment.column);
  });
}

std::string Join::describe(const Columns& names) const {
  if (kind == JoinKind::inner && on.empty()) return "cross";
  return fmt::format("{}on {}", keeps_right() ? "full " : keeps_left() ? "left " : "", on.to_string(names));
}

ColumnSet JoinGroup::columns() const {
  ColumnSet all;
  for (Rel input : inputs) all |= input.columns();
  return all;
}

ColumnSet Aggregate::columns() const { return keys | ColumnSet(map_to_vector(calls, &AggregateCall::column)); }

ColumnSet Aggregate::reads() const {
  ColumnSet all = keys;
  for (const AggregateCall& call : calls) all |= columns_of(call.args) | columns_of(call.filter);
  return all;
}

void Aggregate::narrow(const ColumnSet& wanted) {
  std::erase_if(calls, [&](const AggregateCall& call) { return !wanted.contains(call.column); });
}

std::string Aggregate::describe(const Columns& names) const {
  std::string text = join(calls, ", ", [&](const AggregateCall& call) {
    return fmt::format("{}({}{}){}", call.function->name, call.distinct ? "DISTINCT " : "",
                       call.args.empty() ? "*" : print_list(call.args, names),
                       call.filter.empty() ? "" : " FILTER (" + call.filter.to_string(names) + ")");
  });
  return keys.empty() ? text : text + (calls.empty() ? "by " : " by ") + names.names(keys.list());
}

ColumnId Union::source_of(ColumnId output, size_t input) const {
  return sources[input][std::ranges::find(outputs, output) - outputs.begin()];
}

ColumnSet Union::reads() const {
  ColumnSet all;
  for (const ColumnList& source : sources) all |= ColumnSet(source);
  return all;
}

void Union::narrow(const ColumnSet& wanted) {
  for (auto i = std::ssize(outputs) - 1; i >= 0; --i) {
    if (wanted.contains(outputs[i])) continue;
    outputs.erase(outputs.begin() + i);
    for (ColumnList& source : sources) source.erase(source.begin() + i);
  }
}

std::string Limit::describe(const Columns& names) const {
  return (count ? std::to_string(*count) : "all") + (offset > 0 ? fmt::format(" offset {}", offset) : "") +
         (order.empty() ? "" : " by " + to_string(order, names));
}

}  // namespace tufa
