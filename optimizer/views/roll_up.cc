#include "optimizer/views/roll_up.h"

#include "core/lists.h"
#include "optimizer/views/pairing.h"

namespace tufa {
namespace {

// A sum of floats depends on the order of its terms.
constexpr TypeSet exact_numbers = integer_types | TypeId::numeric;

bool ignores_repeats(const AggregateCall& call) {
  constexpr std::array<std::string_view, 7> names{"min", "max", "bool_and", "bool_or", "every", "bit_and", "bit_or"};
  return contains(names, call.function->name);
}

bool is_exact_average(const AggregateCall& call) {
  return call.function->name == "avg" && exact_numbers.contains(call.args[0].type().id);
}

Type type_of_part(std::string_view function, Expr value) {
  const TypeId type = value.type().id;
  return function == "count" || type == TypeId::int2 || type == TypeId::int4 ? TypeId::int8 : TypeId::numeric;
}

Expr zero(Builder& b) { return b.constant(Value::of(int64_t{0})); }

Expr quotient(Builder& b, Expr sum, Expr count) {
  return b.call("/", {b.cast(sum, TypeId::numeric), b.cast(count, TypeId::numeric)});
}

}  // namespace

std::optional<std::string_view> combining_function(const AggregateCall& call, Type result) {
  if (ignores_repeats(call)) return call.function->name;
  const bool adds = call.function->name == "count" || call.function->name == "sum";
  return adds && !call.distinct && exact_numbers.contains(result.id) ? std::optional("sum") : std::nullopt;
}

AggregateCall RollUp::canonical(AggregateCall call) const {
  ExprSlots slots;
  call.add_slots(slots);
  for (Expr* slot : slots) *slot = facts_.canonical(*slot);
  std::erase_if(call.filter, [&](Expr condition) { return facts_.implies(condition); });
  if (ignores_repeats(call)) call.distinct = false;
  if (call.function->name == "count" && !call.distinct && !call.args.empty() && facts_.is_never_null(call.args[0])) {
    call.args.clear();
    call.function = &b_.resolve("count", call.args);
  }
  return call;
}

std::optional<Expr> RollUp::find(const AggregateCall& call) const {
  const AggregateCall wanted = canonical(call);
  const auto found = std::ranges::find_if(stored_, [&](const auto& each) { return is_same_call(each.first, wanted); });
  return found != stored_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<Expr> RollUp::find(std::string_view function, std::vector<Expr> args, const AggregateCall& like) const {
  const Function& resolved = b_.resolve(function, args);
  return find({like.column, &resolved, std::move(args), like.distinct, like.filter});
}

std::optional<Expr> RollUp::of_one_row(const AggregateCall& call) const {
  if (const std::optional<Expr> stored = find(call); stored || !is_exact_average(call)) return stored;
  const std::optional<Expr> sum = find("sum", call.args, call);
  const std::optional<Expr> count = find("count", call.args, call);
  return sum && count ? std::optional(quotient(b_, *sum, *count)) : std::nullopt;
}

/// What one row of the view adds to a sum or a count of the call's argument.
std::optional<Expr> RollUp::part(std::string_view function, const AggregateCall& call) const {
  const std::optional<Expr> stored = find(function, call.args, call);
  if (stored || call.args.empty() || !call.filter.empty() || !has_keys_) return stored;
  const Expr arg = call.args[0];
  const Type type = type_of_part(function, arg);
  const std::optional<Expr> rows = find("count", {}, call);
  if (const std::optional<Expr> same = function == "count" ? values_.key(arg) : values_.value(arg); same && rows) {
    if (function == "sum") return b_.call("*", {b_.cast(*same, type), b_.cast(*rows, type)});
    return b_.special_form(ExprKind::case_when, type, {b_.call(function_name::is_null, {*same}), zero(b_), *rows});
  }
  if (arg.is_null()) return b_.null(type);
  const bool widens = arg.is_call_to(function_name::cast) && integer_types.contains(arg[0].type().id) &&
                      arg[0].type().id < arg.type().id && exact_numbers.contains(arg.type().id);
  const std::optional<Expr> narrow = widens ? part(function, {.args = {arg[0]}}) : std::nullopt;
  return narrow ? b_.cast(*narrow, type) : part_of_case(function, call);
}

// All rows of a group take the same branch, if the conditions read only its keys.
std::optional<Expr> RollUp::part_of_case(std::string_view function, const AggregateCall& call) const {
  const Expr choice = call.args[0];
  if (choice.kind() != ExprKind::case_when) return std::nullopt;
  std::vector<Expr> args;
  for (Expr arg : choice.args()) {
    const bool is_condition = args.size() % 2 == 0 && args.size() + 1 < choice.args().size();
    const std::optional<Expr> own = is_condition ? values_.value(arg) : part(function, {.args = {arg}});
    if (!own) return std::nullopt;
    args.push_back(*own);
  }
  return b_.special_form(ExprKind::case_when, type_of_part(function, choice), std::move(args));
}

Expr RollUp::step(std::string_view function, Expr value, const Conjuncts& filter) {
  for (const AggregateCall& known : steps_) {
    if (known.function->name == function && known.args == std::vector{value} && known.filter == filter &&
        !known.distinct)
      return b_.column(known.column);
  }
  AggregateCall& added = steps_.emplace_back(b_.aggregate_call(function, {value}));
  added.filter = filter;
  return b_.column(added.column);
}

/// `filter` is on the view's rows, and the call's own is on those that they were made from.
std::optional<Expr> RollUp::combined(const AggregateCall& call, const Conjuncts& filter) {
  if (is_exact_average(call) && !call.distinct) {
    const std::optional<Expr> sum = part("sum", call);
    const std::optional<Expr> count = part("count", call);
    if (!sum || !count) return std::nullopt;
    const Expr total = step("sum", *sum, filter);
    return quotient(b_, total, step("sum", *count, filter));
  }
  const std::optional<std::string_view> function = combining_function(call, b_.columns()[call.column].type);
  const std::optional<Expr> value = function == "sum" ? part(call.function->name, call) : find(call);
  return function && value ? std::optional(step(*function, *value, filter)) : std::nullopt;
}

std::optional<Expr> RollUp::over_keys(AggregateCall call) {
  if (!has_keys_ || (!call.distinct && !ignores_repeats(call))) return std::nullopt;
  ExprSlots slots;
  call.add_slots(slots);
  for (Expr* slot : slots) {
    const std::optional<Expr> key = values_.key(*slot);
    if (!key) return std::nullopt;
    *slot = *key;
  }
  call.column = b_.new_column_like(call.column);
  return b_.column(steps_.emplace_back(call).column);
}

std::optional<Expr> RollUp::of_many_rows(const AggregateCall& call, bool is_at_most_one) {
  const Type type = b_.columns()[call.column].type;
  AggregateCall inner = call;
  inner.filter.clear();
  Conjuncts outer;
  for (Expr condition : call.filter) {
    const std::optional<Expr> of_keys = values_.value(condition);
    of_keys && (inner.filter.empty() || !condition.can_raise()) ? outer.add(*of_keys) : inner.filter.add(condition);
  }
  std::optional<Expr> result = combined(inner, outer);
  if (!result && !outer.empty()) result = combined(call, {});
  if (!result) result = over_keys(call);
  if (!result && is_at_most_one && info(type.id).category == TypeCategory::number &&
      !call.function->name.starts_with("regr_")) {
    if (const std::optional<Expr> only = of_one_row(call)) result = step("max", *only, {});
  }
  if (!result) return std::nullopt;
  if (exact_numbers.contains(type.id) && result->type().id != type.id) result = b_.cast(*result, type);
  return call.function->name == "count" ? b_.special_form(ExprKind::coalesce, type, {*result, zero(b_)}) : result;
}

}  // namespace tufa
