#include "conventions/remote/digits.h"

#include "conventions/source_convention.h"
#include "core/types/text.h"

namespace tufa {
namespace {

using MaybeDigits = std::optional<Digits>;

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) { return contains(names, name); }

MaybeDigits digits_of(Type type) {
  if (integer_types.contains(type.id)) return {{type.id == TypeId::int2 ? 5 : type.id == TypeId::int4 ? 10 : 19, 0}};
  if (type.id != TypeId::numeric || !type.has_modifier() || type.scale() < 0) return std::nullopt;
  return {{std::max(type.precision() - type.scale(), 0), type.scale()}};
}

MaybeDigits digits_of(const Value& value) {
  if (value.type().id != TypeId::numeric || value.is_null()) return digits_of(value.type());
  const Numeric& number = value.get<Numeric>();
  if (!number.is_finite()) return std::nullopt;
  return {{number.is_zero() ? 0 : std::max(number.magnitude(), 0), number.scale()}};
}

/// Of a value that is any one of these.
MaybeDigits any_of(const std::vector<MaybeDigits>& choices) {
  MaybeDigits widest = choices.empty() ? std::nullopt : choices[0];
  for (const MaybeDigits& choice : choices) {
    if (!choice || choice->scale != widest->scale) return std::nullopt;
    widest->whole = std::max(widest->whole, choice->whole);
  }
  return widest;
}

MaybeDigits of_aggregate(const Function& function, MaybeDigits argument) {
  if (function.name == "sum") return argument ? digits_of_sum(*argument) : std::nullopt;
  return is_one_of(function.name, {"min", "max"}) ? argument : std::nullopt;
}

bool is_whole_field(Expr field) {
  return field.as_constant() != nullptr && !field.is_null() &&
         is_one_of(to_lower(field.as_constant()->get<Text>()), {"year", "quarter", "month", "day", "hour", "minute"});
}

}  // namespace

MaybeDigits digits_of_sum(Digits term) {
  constexpr int digits_of_a_count = 12;
  constexpr int longest_scale_of_a_cut_term = 12;
  if (!term.fits_fixed_size() && term.scale > longest_scale_of_a_cut_term) return std::nullopt;
  return {{std::min(term.whole + digits_of_a_count, Digits::most_fixed - term.scale), term.scale}};
}

MaybeDigits KnownDigits::of(ColumnId column) const {
  const auto found = learned_.find(column);
  return found != learned_.end() ? found->second : digits_of((*columns_)[column].type);
}

MaybeDigits KnownDigits::of(Expr expr) const {
  if (const std::optional<ColumnId> column = expr.as_column()) return of(*column);
  if (const Value* value = expr.as_constant()) return digits_of(*value);
  const bool is_case = expr.kind() == ExprKind::case_when;
  if (expr.type().id != TypeId::numeric) return digits_of(expr.type());
  if (expr.kind() == ExprKind::call) return expr.type().has_modifier() ? digits_of(expr.type()) : of_call(expr);
  if (!is_case && expr.kind() != ExprKind::coalesce) return digits_of(expr.type());
  std::vector<MaybeDigits> results;
  for (size_t i = 0; i < expr.args().size(); ++i) {
    const bool is_test = is_case && i % 2 == 0 && i + 1 < expr.args().size();
    if (!is_test && !expr[i].is_null()) results.push_back(of(expr[i]));
  }
  return any_of(results);
}

MaybeDigits KnownDigits::of_call(Expr call) const {
  const std::string& function = call.function().name;
  if (function == "extract") return is_whole_field(call[0]) ? MaybeDigits({7, 0}) : std::nullopt;
  const MaybeDigits first = call.args().empty() ? std::nullopt : of(call[0]);
  if (!first || call.args().size() > 2) return std::nullopt;
  if (call.args().size() == 1) {
    if (is_one_of(function, {function_name::cast, "abs", "-"})) return first;
    return is_one_of(function, {"round", "floor", "ceil", "ceiling"}) ? MaybeDigits({first->whole + 1, 0})
                                                                      : std::nullopt;
  }
  const MaybeDigits second = of(call[1]);
  if (!second || !is_one_of(function, {"+", "-", "*"})) return std::nullopt;
  if (function == "*") return {{first->whole + second->whole, first->scale + second->scale}};
  return {{std::max(first->whole, second->whole) + 1, std::max(first->scale, second->scale)}};
}

void KnownDigits::note(ColumnId column, MaybeDigits digits) {
  if (digits && (*columns_)[column].type == TypeId::numeric) learned_.insert_or_assign(column, *digits);
}

void KnownDigits::learn(Rel rel) {
  rel = logical(rel);
  if (const auto* import = rel.as<Import>()) {
    for (const auto& [column, digits] : import->digits) note(column, digits);
    return;
  }
  for (Rel input : rel.inputs()) learn(input);
  if (const auto* project = rel.as<Project>()) {
    for (const auto& [column, value] : project->computed) note(column, of(value));
  } else if (const auto* group = rel.as<Aggregate>()) {
    for (const AggregateCall& call : group->calls)
      note(call.column, of_aggregate(*call.function, call.args.empty() ? std::nullopt : of(call.args[0])));
  } else if (const auto* window = rel.as<Window>()) {
    for (const WindowCall& call : window->calls)
      note(call.column, of_aggregate(*call.function, call.args.empty() ? std::nullopt : of(call.args[0])));
  } else if (const auto* scan = rel.as<SharedScan>()) {
    learn(scan->like);
    for (size_t i = 0; i < scan->outputs.size(); ++i) note(scan->outputs[i], of(scan->sources[i]));
  }
}

}  // namespace tufa
