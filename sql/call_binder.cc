#include "core/datum.h"
#include "core/functions/time_windows.h"
#include "core/lists.h"
#include "sql/expression_binder.h"
#include "sql/window_binder.h"

// Calls of functions and aggregates.

namespace tufa {
namespace {

/// An aggregate belongs to the innermost query whose columns it reads.
bool belongs_further_out(const std::vector<Expr>& parts) {
  return columns_of(parts).empty() && std::ranges::any_of(parts, [](Expr part) { return !part.parameters().empty(); });
}

/// OVERLAPS takes a period's length in place of its end.
void lengths_to_ends(Builder& b, std::vector<Expr>& args) {
  for (size_t i = 1; i < args.size(); i += 2) {
    if (args[i].type().id == TypeId::interval) args[i] = b.call("+", {args[i - 1], args[i]});
  }
}

}  // namespace

Expr ExpressionBinder::function_call(const PgQuery__FuncCall& call) {
  std::string name = builtin_name({call.funcname, call.n_funcname});
  if (call.agg_within_group != 0) return ordered_set_aggregate(name, call);
  if (!b_.functions().overloads(name + std::string(function_name::within_group)).empty()) {
    throw SqlError(sqlstate::wrong_object_type, "WITHIN GROUP is required for ordered-set aggregate {}", name);
  }
  if (name == "pg_typeof" && call.n_args == 1) {  // A kernel could not tell varchar from text.
    const uint32_t type = info(bind(*call.args[0]).type().id).oid;
    return b_.cast(b_.constant(Value::of(Oid{type})), TypeId::regtype);
  }
  if (!type_named(name)) check_implemented(b_.functions(), name);
  if (call.over != nullptr) return WindowBinder(*this).bind(name, call);
  auto overloads = b_.functions().overloads(name);
  auto is_aggregate = [](const Functions::Overload& each) {
    return each.function != nullptr && each.function->is_aggregate();
  };
  auto is_plain = [](const Functions::Overload& each) {
    return each.function != nullptr && !each.function->is_aggregate();
  };
  // Some, such as st_union, are aggregates of one value, and plain functions of two or of an array.
  const bool may_be_plain = std::ranges::any_of(overloads, is_plain);
  std::optional<std::vector<Expr>> bound;
  if (may_be_plain && call.n_args == 1 && std::ranges::any_of(overloads, is_aggregate)) {
    bound = arguments(name, call);
    if (!bound->empty() && !is_array(bound->front().type().id)) {
      if (calls_ != nullptr &&
          columns_of(*bound).intersects(ColumnSet(map_to_vector(calls_->aggregates, &AggregateCall::column)) |
                                        calls_->set_results()))
        throw SqlError(sqlstate::grouping_error,
                       "aggregate function calls cannot contain aggregates or set-returning functions");
      return aggregate(name, aggregate_parts(call, *bound));
    }
  }
  if (!may_be_plain && std::ranges::any_of(overloads, is_aggregate)) {
    if (call.n_args == 0 && call.agg_star == 0)
      throw SqlError(sqlstate::wrong_object_type, "{}(*) must be used to call a parameterless aggregate function",
                     name);
    return aggregate(
        name, aggregate_parts(
                  call, within("the argument of an aggregate", {.windows = allowed_.windows}).arguments(name, call)));
  }
  if (call.agg_star != 0 || call.agg_distinct != 0 || call.agg_filter != nullptr || call.n_agg_order > 0) {
    throw SqlError(sqlstate::wrong_object_type, "{} is not an aggregate function", name);
  }
  std::vector<Expr> args = bound ? *bound : arguments(name, call);
  if (std::optional<TypeId> type = type_named(name); type && args.size() == 1) return b_.cast(args[0], *type);
  if (name == "tumble_end" || name == "hop_end") {
    b_.resolve(name, args);
    return b_.call(function_name::window_end, {this->call(name, args), args.back()});
  }
  if (name == "session_end") {
    const Expr key = b_.call(name, args);
    const Expr last = aggregate("max", {.args = {key[0]}});
    if (calls_ != nullptr) calls_->ended_sessions.push_back(key);
    return b_.call(function_name::window_end, {last, key[1]});
  }
  if (name == "overlaps") lengths_to_ends(b_, args);
  if (call.func_variadic == 0) return this->call(name, std::move(args));
  if (name == "format" && is_array(args.back().type().id)) {
    const Type type = args.back().type();
    args.back() = b_.special_form(ExprKind::coalesce, type,
                                  {args.back(), b_.constant(Value::of(ArrayValue{element_of(type.id)}.pack(), type))});
  }
  const bool takes_an_array = b_.functions().overloads(std::string(function_name::spread) + name).empty();
  return this->call(takes_an_array ? name : std::string(function_name::spread) + name, std::move(args));
}

// Only parameters that have defaults have names.
std::vector<Expr> ExpressionBinder::arguments(const std::string& name, const PgQuery__FuncCall& call) {
  const Nodes all(call.args, call.n_args);
  const Nodes named(std::ranges::find(all, PG_QUERY__NODE__NODE_NAMED_ARG_EXPR, &Node::node_case), all.end());
  std::vector<Expr> args = bind_all(all.first(all.size() - named.size()));
  // JDBC passes one for the result of {? = call f(?)}.
  for (size_t i = args.size(); i-- > 0;) {
    if (all[i]->node_case == PG_QUERY__NODE__NODE_PARAM_REF && args[i].type().id == TypeId::void_result)
      args.erase(args.begin() + static_cast<ptrdiff_t>(i));
  }
  if (named.empty()) return args;
  auto overloads = b_.functions().overloads(name);
  if (overloads.size() != 1 || overloads[0].function->defaults.empty()) throw unsupported_node(*named[0]);
  const Function& function = *overloads[0].function;
  const size_t required = function.parameters.size() - function.defaults.size();
  size_t used = 0;
  while (args.size() >= required && args.size() < function.parameters.size()) {
    const Function::Optional& parameter = function.defaults[args.size() - required];
    const auto given = std::ranges::find_if(named, [&](const Node* arg) {
      return arg->node_case == PG_QUERY__NODE__NODE_NAMED_ARG_EXPR && arg->named_arg_expr->name == parameter.name;
    });
    used += given != named.end() ? 1 : 0;
    args.push_back(given != named.end() ? bind(*(*given)->named_arg_expr->arg)
                   : parameter.literal  ? b_.constant(Value::of(*parameter.literal, TypeId::unknown))
                                        : b_.null(TypeId::unknown));
  }
  if (used == named.size()) return args;
  throw SqlError(sqlstate::undefined_function, "function {} has no such named arguments", name)
      .with_hint(
          fmt::format("Those that have names are {}.", join(function.defaults, ", ", &Function::Optional::name)));
}

Expr ExpressionBinder::call(const std::string& name, std::vector<Expr> args) {
  std::vector<Expr> resolved = args;
  const Function& function = b_.resolve(name, resolved);
  if (function.is_window())
    throw SqlError(sqlstate::wrong_object_type, "window function {} requires an OVER clause", name);
  if (!function.returns_set()) return b_.call(name, std::move(args));
  if (!allowed_.sets)
    throw SqlError(sqlstate::feature_not_supported, "set-returning functions are not allowed in {}", clause_);
  for (const SetCall& earlier : calls_->sets) {
    if (earlier.function == &function && earlier.args == resolved && std::ranges::none_of(resolved, &Expr::is_volatile))
      return b_.column(earlier.column);
  }
  calls_->sets.push_back({b_.new_column({name, b_.result_of(function, resolved)}), &function, resolved});
  return b_.column(calls_->sets.back().column);
}

AggregateCall ExpressionBinder::aggregate_parts(const PgQuery__FuncCall& call, std::vector<Expr> args) {
  AggregateCall parts{.args = std::move(args), .distinct = call.agg_distinct != 0};
  if (call.agg_filter != nullptr) parts.filter = within("FILTER").bind_condition(*call.agg_filter);
  for (const Node* item : Nodes(call.agg_order, call.n_agg_order)) {
    parts.sort_values.push_back(typed(b_, within("the argument of an aggregate").bind(*item->sort_by->node)));
    parts.order.push_back(sort_key(*item->sort_by));
    check_comparable(parts.sort_values.back().type());
    if (parts.distinct && !contains(parts.args, parts.sort_values.back())) {
      throw SqlError(sqlstate::invalid_column_reference,
                     "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list");
    }
  }
  return parts;
}

Expr ExpressionBinder::aggregate(std::string_view name, AggregateCall call) {
  ExprSlots parts;
  call.add_slots(parts);
  if (belongs_further_out(map_to_vector(parts, [](const Expr* part) { return *part; }))) {
    for (Expr* part : parts) *part = binding_.outer->release(*part);
    return binding_.outer->capture(binding_.outer->around().aggregate(name, std::move(call)));
  }
  if (!allowed_.aggregates)
    throw SqlError(sqlstate::grouping_error, "aggregate functions are not allowed in {}", clause_);
  if (columns_of(call.args).intersects(calls_->window_results()))
    throw SqlError(sqlstate::grouping_error, "aggregate function calls cannot contain window function calls");
  call.function = &b_.resolve(name, call.args);
  // PostgreSQL finds distinct values by sorting them, and that order shows.
  for (Expr arg : call.distinct ? call.args : std::vector<Expr>()) {
    check_comparable(arg.type());
    call.sort_values.push_back(arg);
    call.order.emplace_back();
  }
  if (call.function->merges) {
    call.sort_values.clear();
    call.order.clear();
  }
  for (const AggregateCall& earlier : calls_->aggregates) {
    call.column = earlier.column;
    if (call == earlier) return b_.column(earlier.column);
  }
  call.column = b_.new_column({std::string(name), b_.result_of(*call.function, call.args)});
  return b_.column(calls_->aggregates.emplace_back(std::move(call)).column);
}

// A function of the group's values, as a sorted array.
Expr ExpressionBinder::ordered_set_aggregate(const std::string& name, const PgQuery__FuncCall& call) {
  if (call.over != nullptr) throw not_supported("OVER for an ordered-set aggregate");
  std::vector<Expr> args = arguments(name, call);
  AggregateCall group = aggregate_parts(call, {});
  if (name.ends_with("rank") || name == "cume_dist") return hypothetical_rank(name, args, group);
  const std::string finisher = name + std::string(function_name::within_group);
  if (b_.functions().overloads(finisher).empty() || group.order.size() != 1) {
    throw SqlError(sqlstate::wrong_object_type, "{} is not an ordered-set aggregate of {} values", name,
                   group.order.size());
  }
  if (is_array(group.sort_values[0].type().id)) throw not_supported(name + " of arrays");
  group.args = group.sort_values;
  args.push_back(aggregate("array_agg", group));
  return b_.call(finisher, args);
}

// From the number of the group's rows that come before the given one. A subquery counts them, since that row is known
// only after grouping.
Expr ExpressionBinder::hypothetical_rank(const std::string& name, const std::vector<Expr>& row,
                                         const AggregateCall& group) {
  if (row.size() != group.order.size() || b_.functions().overloads(name).empty()) {
    throw SqlError(sqlstate::undefined_function, "function {} needs an argument for each sort key", name);
  }
  Correlation border(*this);
  std::vector members{
      border.capture(aggregate("array_agg", {.args = {value_of({group.sort_values, true})}, .filter = group.filter}))};
  const SetCall each{b_.new_column({"member", members[0].type().element()}), &b_.resolve("unnest", members), members};
  const std::vector<Field> keys = fields_of(b_.column(each.column));

  Expr precedes = b_.boolean(name == "cume_dist");
  for (size_t i = row.size(); i-- > 0;) {
    std::array both{keys[i].value, border.capture(row[i])};
    unify(b_, both, "WITHIN GROUP");
    const Expr if_null = b_.call(function_name::is_null, {both.at(group.order[i].nulls_first ? 0 : 1)});
    const Expr is_less = b_.special_form(ExprKind::coalesce, TypeId::boolean,
                                         {b_.call(group.order[i].descending ? ">" : "<", {both[0], both[1]}), if_null});
    precedes = b_.special_form(ExprKind::case_when, TypeId::boolean,
                               {b_.call(function_name::is_not_distinct, {both[0], both[1]}), precedes, is_less});
  }
  std::vector counts{b_.aggregate_call("count", {b_.column(each.column)}), b_.aggregate_call("count", {})};
  counts[0].distinct = name == "dense_rank";
  counts[0].filter = precedes;

  const Expr one = b_.constant(Value::of(1));
  const Expr before = b_.column(counts[0].column);
  const Expr all = b_.cast(b_.column(counts[1].column), TypeId::float8);
  Expr result = b_.call("+", {before, one});
  if (name == "cume_dist") result = b_.call("/", {result, b_.call("+", {all, one})});
  if (name == "percent_rank") result = b_.call("/", {before, b_.call("greatest", {all, one})});
  Rel rel = b_.aggregate(b_.make(Expand{b_.one_row(), {each}}), {}, counts);
  result = b_.column(b_.as_column(rel, result, name));
  return border.close(Subquery::Kind::scalar, rel, result);
}

Expr ExpressionBinder::grouping(std::vector<Expr> args) {
  constexpr size_t bits_in_an_integer = 31;
  if (belongs_further_out(args)) {
    for (Expr& arg : args) arg = binding_.outer->release(arg);
    return binding_.outer->capture(binding_.outer->around().grouping(std::move(args)));
  }
  if (!allowed_.aggregates)
    throw SqlError(sqlstate::grouping_error, "grouping operations are not allowed in {}", clause_);
  if (args.size() > bits_in_an_integer)
    throw SqlError(sqlstate::too_many_arguments, "GROUPING must have fewer than 32 arguments");
  for (const auto& [column, earlier] : calls_->groupings) {
    if (earlier == args) return b_.column(column);
  }
  return b_.column(calls_->groupings.emplace(b_.new_column({"grouping", TypeId::int4}), args).first->first);
}

}  // namespace tufa
