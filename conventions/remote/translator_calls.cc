// The part of the translator that says aggregates and window functions.

#include <fmt/core.h>

#include <array>

#include "conventions/remote/translator.h"
#include "core/lists.h"

namespace tufa {
namespace {

/// The value that a projection below gives the column in all rows.
const Value* constant_in(Rel rel, ColumnId column) {
  rel = logical(rel);
  if (const auto* project = rel.as<Project>()) {
    const auto made = std::ranges::find(project->computed, column, &Assignment::column);
    if (made != project->computed.end()) return made->value.as_constant();
  }
  return rel.is<Project>() || rel.is<Window>() || rel.is<Sort>() ? constant_in(rel.inputs()[0], column) : nullptr;
}

}  // namespace

std::optional<Operand> Translator::aggregated(Expr expr) const {
  if (!dialect().has_fixed_decimals()) return operand(expr);
  Translator inside = *this;
  inside.is_in_aggregate_ = true;
  return inside.operand(expr);
}

// FILTER becomes a CASE, since not every dialect has it and these aggregates pass over NULL.
std::optional<std::string> Translator::aggregate(const AggregateCall& call) const {
  if (call.args.empty() && call.filter.empty()) return "count(*)";
  // SQL would take it for an aggregate of the query around.
  const bool reads_only_parameters = columns_of(call.args).empty() &&
                                     std::ranges::any_of(call.args, [](Expr arg) { return !arg.parameters().empty(); });
  if (reads_only_parameters || (call.args.empty() && columns_of(call.filter).empty())) return std::nullopt;
  const std::string& name = call.function->name;
  if (call.args.size() > 1 || !call.order.empty() || name == "array_agg") return aggregate_in_full(call);
  std::optional<Operand> arg = call.args.empty() ? Operand{TypeId::int4, "1"} : aggregated(call.args[0]);
  if (!arg || !std::ranges::all_of(call.filter, [&](Expr each) { return is_exact(each); })) return std::nullopt;
  // Of equal values, min and max may give any.
  const bool is_distinct = call.distinct && name != "min" && name != "max";
  if (is_distinct) {
    std::optional<std::string> key = dialect().group_key(*arg);
    if (!key) return std::nullopt;
    arg->sql = *key;
  }
  std::vector<std::string> tests;
  for (size_t i = call.filter.size(); i-- > 0;) {
    tests.insert(tests.begin(), condition(call.filter[i])->sql);
    if (i == 0 || may_fail(call.filter[i]))
      arg->sql = fmt::format("CASE WHEN {} THEN {} END", join(std::exchange(tests, {}), " AND "), arg->sql);
  }
  if (is_distinct) arg->sql.insert(0, "DISTINCT ");
  const Call said{.args = {&*arg, 1}, .result = columns_[call.column].type, .is_aggregated = true};
  if (name != "count") return translate(name, said, Fidelity::exact);
  // It counts what the source does not take for NULL, so that has to be known to be the same.
  const bool knows_nulls = call.args.empty() || translate(function_name::is_not_null, said, Fidelity::exact);
  return knows_nulls ? std::optional("count(" + arg->sql + ")") : std::nullopt;
}

std::optional<std::string> Translator::aggregate_in_full(const AggregateCall& call) const {
  std::optional<std::vector<Operand>> args = operands(call.args);
  const std::optional<std::vector<Operand>> sort_values = operands(call.sort_values);
  if (!dialect().is_complete() || !args || !sort_values || call.distinct) return std::nullopt;
  for (size_t i = 0; i < sort_values->size(); ++i) {
    const std::optional<std::string> key = dialect().sort_key((*sort_values)[i], call.order[i]);
    if (!key) return std::nullopt;
    args->back().sql += (i == 0 ? " ORDER BY " : ", ") + *key;
  }
  const Type type = columns_[call.column].type;
  std::optional<std::string> sql = translate(call.function->name, {*args, type}, Fidelity::exact);
  if (!sql || !std::ranges::all_of(call.filter, [&](Expr each) { return !may_fail(each) && is_exact(each); }))
    return std::nullopt;
  if (!call.filter.empty())
    *sql += " FILTER (WHERE " + join(call.filter, " AND ", [&](Expr each) { return condition(each)->sql; }) + ")";
  return is_array(type.id) ? fmt::format("CAST({} AS {})", *sql, info(type.id).name)
                           : *sql;  // Or it could be one of a domain.
}

std::optional<std::string> Translator::window_call(const Window& window, const WindowCall& call) const {
  const std::string& name = call.function->name;
  const bool ranks = name == "row_number" || name == "rank" || name == "dense_rank";  // Alike in every dialect.
  if (!ranks && !dialect().aggregates_over_windows(name)) return std::nullopt;
  if (ranks && name != "row_number" && window.order.empty() && !dialect().is_complete())
    return std::nullopt;  // MariaDB refuses it.
  if (!window.ties.empty() || (call.filter && !dialect().is_complete())) return std::nullopt;
  std::vector<Operand> args;
  for (ColumnId arg : call.args) {
    if (!column(arg)) return std::nullopt;
    args.push_back(*column(arg));
  }
  std::optional<std::string> function = args.empty()
                                            ? name + (name == "count" ? "(*)" : "()")
                                            : translate(name, {args, columns_[call.column].type}, Fidelity::exact);
  const std::optional<std::string> frame = ranks || call.frame == Frame() ? "" : frame_of(window, call.frame);
  const bool has_keys = can_group(columns_of(window.partition));
  if (!function || is_array(columns_[call.column].type.id) || !frame || !has_keys ||
      !can_sort(window.input.columns(), window.whole_order()))
    return std::nullopt;

  std::vector<std::string> clauses;
  if (!window.partition.empty())
    clauses.push_back("PARTITION BY " +
                      join(window.partition, ", ", [&](const SortKey& key) { return *group_key(key.column); }));
  if (!window.order.empty()) clauses.push_back("ORDER BY " + *order_by(window.order));
  if (window.order.empty() && ranks && !dialect().any_order().empty())
    clauses.push_back(fmt::format("ORDER BY {}", dialect().any_order()));
  if (!frame->empty()) clauses.push_back(*frame);
  if (call.filter) *function += " FILTER (WHERE " + text_of(*call.filter) + ")";
  return fmt::format("{} OVER ({})", *function, join(clauses, " "));
}

std::optional<std::string> Translator::frame_of(const Window& window, const Frame& frame) const {
  constexpr std::array<std::string_view, 3> units{"ROWS", "RANGE", "GROUPS"};
  constexpr std::array<std::string_view, 4> exclusions{"", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"};
  auto bound_of = [&](const Frame::Bound& bound, std::string_view open_side) -> std::optional<std::string> {
    if (!bound.value)
      return bound.side == Frame::Side::current ? "CURRENT ROW" : fmt::format("UNBOUNDED {}", open_side);
    const Value* offset =
        frame.unit != Frame::Unit::range && dialect().is_complete() ? constant_in(window.input, *bound.value) : nullptr;
    if (offset == nullptr || offset->is_null()) return std::nullopt;
    return fmt::format("{} {}", offset->integer(), bound.side == Frame::Side::preceding ? "PRECEDING" : "FOLLOWING");
  };
  const std::optional<std::string> start = bound_of(frame.start, "PRECEDING");
  const std::optional<std::string> end = bound_of(frame.end, "FOLLOWING");
  const bool is_plain = frame.unit != Frame::Unit::groups && frame.exclusion == Frame::Exclusion::none;
  const bool lacks_order = frame.unit == Frame::Unit::groups && window.order.empty();
  if (!start || !end || lacks_order || (!is_plain && !dialect().is_complete())) return std::nullopt;
  return fmt::format("{} BETWEEN {} AND {}{}", units.at(static_cast<size_t>(frame.unit)), *start, *end,
                     exclusions.at(static_cast<size_t>(frame.exclusion)));
}

}  // namespace tufa
