#include "optimizer/algebra/operators.h"

#include <fmt/core.h>

#include <array>

#include "core/lists.h"

namespace tufa {
namespace {

std::string print_list(std::span<const Expr> exprs, const Columns& names) {
  return join(exprs, ", ", [&](Expr expr) { return expr.to_string(names); });
}

std::string describe_join(JoinKind kind, const Conjuncts& on, const Columns& names) {
  constexpr std::array<std::string_view, 5> words{"", "left ", "full ", "semi ", "anti "};
  return fmt::format("{}on {}", words.at(static_cast<size_t>(kind)), on.to_string(names));
}

std::string describe_frame(const Frame& frame, const Columns& names) {
  constexpr std::array<std::string_view, 3> units{"ROWS", "RANGE", "GROUPS"};
  constexpr std::array<std::string_view, 4> sides{"UNBOUNDED", "PRECEDING ", "CURRENT", "FOLLOWING "};
  constexpr std::array<std::string_view, 4> exclusions{"", " EXCLUDE ROW", " EXCLUDE GROUP", " EXCLUDE TIES"};
  auto bound = [&](const Frame::Bound& each) {
    return std::string(sides.at(static_cast<size_t>(each.side))) + (each.value ? names.name(*each.value) : "");
  };
  return fmt::format(" {} {} TO {}{}", units.at(static_cast<size_t>(frame.unit)), bound(frame.start), bound(frame.end),
                     exclusions.at(static_cast<size_t>(frame.exclusion)));
}

}  // namespace

std::vector<Expr> Operator::exprs() const {
  return map_to_vector(const_cast<Operator*>(this)->expr_slots(), [](const Expr* slot) { return *slot; });
}

ColumnSet Scan::columns() const {
  return ColumnSet(outputs) | ColumnSet(map_to_vector(native_tests, &Assignment::column));
}

void Scan::narrow(const ColumnSet& wanted) {
  std::erase_if(outputs, [&](ColumnId column) { return !wanted.contains(column); });
  std::erase_if(native_tests, [&](const Assignment& test) { return !wanted.contains(test.column); });
}

std::string Scan::describe(const Columns& /*names*/) const { return table->source + "." + table->name; }

Ordering order_of(const Index& index, const Scan& scan, const Columns& columns) {
  Ordering order;
  for (size_t position : std::span(index.columns).first(index.ordered_columns)) {
    auto output = std::ranges::find(scan.outputs, &scan.table->columns[position],
                                    [&](ColumnId id) { return columns[id].origin; });
    if (output == scan.outputs.end()) break;
    order.push_back({*output});
  }
  return order;
}

void Values::add_slots(ExprSlots& slots) {
  for (std::vector<Expr>& row : rows) slots.add(row);
}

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

void Project::add_slots(ExprSlots& slots) {
  for (Assignment& assignment : computed) slots.push_back(&assignment.value);
}

std::string Project::describe(const Columns& names) const {
  return join(computed, ", ", [&](const Assignment& assignment) {
    return assignment.value.to_string(names) + " AS " + names.name(assignment.column);
  });
}

std::string Join::describe(const Columns& names) const {
  return kind == JoinKind::inner && on.empty() ? "cross" : describe_join(kind, on, names);
}

ColumnSet JoinGroup::columns() const {
  ColumnSet all;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (roles[i].kind == JoinKind::inner || roles[i].kind == JoinKind::left) all |= inputs[i].columns();
  }
  return all;
}

ColumnSet JoinGroup::reads() const {
  ColumnSet all = columns_of(where);
  for (const Role& role : roles) all |= columns_of(role.on);
  return all;
}

std::string JoinGroup::describe(const Columns& names) const {
  std::string text = describe_join(JoinKind::inner, where, names);
  for (const Role& role : roles) {
    if (role.kind != JoinKind::inner) text += "; " + describe_join(role.kind, role.on, names);
  }
  return text;
}

ColumnSet GroupingSets::columns() const {
  ColumnSet all = Aggregate{input, ColumnSet(key_outputs), calls}.columns();
  all.add(set_number);
  return all;
}

std::string GroupingSets::describe(const Columns& names) const {
  return Aggregate{input, {}, calls}.describe(names) + (calls.empty() ? "by " : " by ") +
         join(sets, ", ", [&](const ColumnSet& set) { return "(" + names.names(set.list()) + ")"; });
}

void AggregateCall::add_slots(ExprSlots& slots) {
  slots.add(filter);
  slots.add(args);
  slots.add(sort_values);
}

ColumnSet Aggregate::columns() const { return keys | ColumnSet(map_to_vector(calls, &AggregateCall::column)); }

ColumnSet Aggregate::reads() const {
  ColumnSet all = keys;
  for (const AggregateCall& call : calls)
    all |= columns_of(call.args) | columns_of(call.filter) | columns_of(call.sort_values);
  return all;
}

void Aggregate::narrow(const ColumnSet& wanted) {
  std::erase_if(calls, [&](const AggregateCall& call) { return !wanted.contains(call.column); });
}

std::string Aggregate::describe(const Columns& names) const {
  std::string text = join(calls, ", ", [&](const AggregateCall& call) {
    return fmt::format("{}({}{}{}){}", call.function->name, call.distinct ? "DISTINCT " : "",
                       call.args.empty() ? "*" : print_list(call.args, names),
                       call.sort_values.empty() ? "" : " ORDER BY " + print_list(call.sort_values, names),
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

void SharedScan::narrow(const ColumnSet& wanted) {
  for (auto i = std::ssize(outputs) - 1; i >= 0; --i) {
    if (wanted.contains(outputs[i])) continue;
    outputs.erase(outputs.begin() + i);
    sources.erase(sources.begin() + i);
  }
}

ColumnSet Expand::columns() const {
  ColumnSet all = input.columns() | ColumnSet(map_to_vector(calls, &SetCall::column));
  if (ordinality) all.add(*ordinality);
  return all;
}

ColumnSet Expand::reads() const {
  ColumnSet all;
  for (const SetCall& call : calls) all |= columns_of(call.args);
  return all;
}

std::string Expand::describe(const Columns& names) const {
  return join(calls, ", ",
              [&](const SetCall& call) {
                return fmt::format("{}({})", call.function->name, print_list(call.args, names));
              }) +
         (ordinality ? " with ordinality" : "");
}

Ordering Window::whole_order() const {
  Ordering all;
  for (const Ordering* part : {&partition, &order, &ties}) {
    std::ranges::copy_if(*part, std::back_inserter(all),
                         [&](const SortKey& key) { return !columns_of(all).contains(key.column); });
  }
  return all;
}

ColumnSet Window::columns() const { return input.columns() | ColumnSet(map_to_vector(calls, &WindowCall::column)); }

ColumnSet Window::reads() const {
  ColumnSet all = columns_of(whole_order());
  for (const WindowCall& call : calls) {
    all |= ColumnSet(call.args);
    for (std::optional<ColumnId> column : {call.filter, call.frame.key, call.frame.start.value, call.frame.end.value}) {
      if (column) all.add(*column);
    }
  }
  return all;
}

void Window::narrow(const ColumnSet& wanted) {
  std::erase_if(calls, [&](const WindowCall& call) { return !wanted.contains(call.column); });
}

std::string Window::describe(const Columns& names) const {
  return join(calls, ", ",
              [&](const WindowCall& call) {
                return fmt::format("{}({}){}{}", call.function->name, names.names(call.args),
                                   call.filter ? " FILTER (" + names.name(*call.filter) + ")" : "",
                                   call.frame == Frame() ? "" : describe_frame(call.frame, names));
              }) +
         (partition.empty() ? "" : " for each " + names.names(columns_of(partition).list())) +
         (order.empty() ? "" : " by " + to_string(order, names));
}

std::string Limit::describe(const Columns& names) const {
  return (count ? std::to_string(*count) : "all") + (offset > 0 ? fmt::format(" offset {}", offset) : "") +
         (order.empty() ? "" : " by " + to_string(order, names));
}

}  // namespace tufa
