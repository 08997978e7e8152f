#include "optimizer/streams/monotonicity.h"

#include "core/functions/time_windows.h"
#include "core/lists.h"
#include "optimizer/rules/simplify.h"

namespace tufa {
namespace {

constexpr TypeSet numbers = integer_types | float_types | TypeId::numeric;

bool is_known(Expr expr) { return expr.as_constant() != nullptr && !expr.is_null(); }

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) { return contains(names, name); }

bool is_positive(ExprBuilder& b, Expr constant) {
  if (!numbers.contains(constant.type().id)) return false;
  const Expr number = simplify(b, b.cast(constant, TypeId::float8));
  return is_known(number) && number.as_constant()->get<double>() > 0;
}

// The last days of a month all lead to the last of a shorter one, each at its own time of day. And a day later may be
// earlier where clocks change.
bool may_swap_times(const ExprBuilder& b, Expr time, Expr step) {
  if (step.type().id != TypeId::interval) return false;
  const Interval span = step.as_constant()->get<Interval>();
  return span.months != 0 ||
         (span.days != 0 && time.type().id == TypeId::timestamptz && !b.environment().zone.is_utc());
}

/// Whether the call keeps the order of its argument at `place`. All others are constants.
bool keeps_order(ExprBuilder& b, Expr call, size_t place) {
  using namespace function_name;
  const std::string& name = call.function().name;
  const TypeId from = call[place].type().id;
  const TypeId to = call.type().id;
  if (is_one_of(name, {cast, fit, relabel})) {
    const bool meets_clock_change =
        from != to && from != TypeId::date && to != TypeId::date && !b.environment().zone.is_utc();
    return numbers.contains(from) ? numbers.contains(to) : datetime_types.contains(to) && !meets_clock_change;
  }
  if (name == "+" || (name == "-" && place == 0))
    return call.args().size() == 2 && to != TypeId::time && !may_swap_times(b, call[place], call[1 - place]);
  if (name == "*" || (name == "/" && place == 0)) return is_positive(b, call[1 - place]);
  if (name == "extract" || name == "date_part")
    return place == 1 && is_one_of(to_lower(call[0].as_constant()->get<Text>()), {"epoch", "year"});
  if (name == "timezone")
    return place == 1 && call[0].type().id == TypeId::text &&
           equals_ignoring_case(call[0].as_constant()->get<Text>(), "UTC");
  if (name == "date_trunc" || name == "date_bin") return place == 1;
  if (name == "to_timestamp") return numbers.contains(from);
  return place == 0 && is_one_of(name, {tumble, window_end, range_bound, "floor", "ceil", "ceiling", "round", "trunc"});
}

}  // namespace

std::optional<Expr> floor_of(ExprBuilder& b, Expr expr, std::span<const Rising> rising) {
  if (const std::optional<ColumnId> column = expr.as_column()) {
    const auto found = std::ranges::find(rising, *column, &Rising::column);
    return found != rising.end() ? std::optional(found->floor) : std::nullopt;
  }
  if (expr.kind() != ExprKind::call || expr.is_volatile()) return std::nullopt;
  std::vector<Expr> args =
      map_to_vector(expr.args(), [&](Expr arg) { return arg.is_fixed() ? simplify(b, arg) : arg; });
  if (std::ranges::count_if(args, is_known) + 1 != std::ssize(args)) return std::nullopt;
  const size_t place = std::ranges::find_if_not(args, is_known) - args.begin();
  const std::optional<Expr> inner = floor_of(b, args[place], rising);
  if (!inner || !keeps_order(b, b.with_args(expr, args), place)) return std::nullopt;
  args[place] = *inner;
  const Expr floor = b.with_args(expr, args);
  // A frame may as well keep rows for too long.
  if (expr.is_call_to(function_name::range_bound) && may_swap_times(b, expr, args[1]))
    return b.call("-", {floor, b.constant(Value::of(Interval{.micros = 2 * micros_per_day}))});
  return floor;
}

std::optional<Expr> floor_of(ExprBuilder& b, const SetCall& call, std::span<const Rising> rising) {
  if (call.function->name != function_name::hop) return std::nullopt;
  const std::optional<Expr> time = floor_of(b, call.args[0], rising);
  const Expr step = simplify(b, call.args[1]);
  const Expr size = simplify(b, call.args[2]);
  if (!time || !is_known(step) || !is_known(size)) return std::nullopt;
  return b.call(function_name::first_hop, {*time, step, size});
}

// A row that waits has none of `until` below its floor, nor any column that follows from one of those.
std::vector<Rising> after_waiting(ExprBuilder& b, std::vector<Rising> rising, std::span<const Rising> until) {
  auto without_theirs = [&](Expr part) {
    return std::ranges::count(until, part, &Rising::floor) > 0 ? std::optional(b.null(part.type())) : std::nullopt;
  };
  std::erase_if(rising,
                [&](const Rising& each) { return !b.replace(each.floor, without_theirs).parameters().empty(); });
  return rising;
}

}  // namespace tufa
