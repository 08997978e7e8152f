#include "optimizer/views/stored_values.h"

#include "core/lists.h"
#include "core/types/text.h"
#include "optimizer/rules/simplify.h"

namespace tufa {
namespace {

using enum TimeUnit;

bool extracts(Expr expr) { return expr.is_call_to("extract") || expr.is_call_to("date_part"); }

/// The unit that date_trunc or extract is given for a date or a timestamp.
std::optional<TimeUnit> unit_of(Expr call) {
  if (call.args().size() != 2 || call[0].as_constant() == nullptr || call[0].is_null() ||
      !datetime_types.contains(call[1].type().id))
    return std::nullopt;
  return time_unit_named(to_lower(call[0].as_constant()->get<Text>()));
}

std::optional<TimeUnit> truncation_unit(Expr expr) {
  return expr.is_call_to("date_trunc") ? unit_of(expr) : std::nullopt;
}

/// The period throughout which a field stays the same.
std::optional<TimeUnit> period_of_field(std::optional<TimeUnit> field) {
  if (field == day_of_week || field == iso_day_of_week || field == day_of_year) return day;
  if (field == iso_year) return week;
  return field >= minute && field <= millennium ? field : std::nullopt;
}

bool lies_within(TimeUnit inner, TimeUnit outer) {
  return inner == outer || (inner < outer && outer <= millennium && inner != week && inner <= year);
}

bool casts(Expr expr, TypeSet from, TypeSet to) {
  return expr.is_call_to(function_name::cast) && from.contains(expr[0].type().id) && to.contains(expr.type().id);
}

constexpr TypeSet timestamp_types = TypeSet(TypeId::timestamp) | TypeId::timestamptz;

bool tests_for_null(Expr expr) {
  return expr.is_call_to(function_name::is_null) || expr.is_call_to(function_name::is_not_null);
}

}  // namespace

void StoredValues::add(Expr meaning, Expr stored) {
  meaning = facts_.canonical(meaning);
  if (meaning.columns().empty() && !meaning.has_subquery()) return;
  stored_.insert_or_assign(meaning, Stored{stored, true});
  if (casts(meaning, integer_types, integer_types) && meaning[0].type().id < meaning.type().id)
    stored_.try_emplace(meaning[0], Stored{b_.cast(stored, meaning[0].type()), true});
  add_periods(meaning, stored);
}

void StoredValues::add_key(Expr meaning, Expr stored) {
  if (equal_means_identical(meaning.type()) || (extracts(meaning) && period_of_field(unit_of(meaning))))
    return add(meaning, stored);
  stored_.try_emplace(facts_.canonical(meaning), Stored{stored, false});
}

// Where clocks change, an hour may start on the day before, and a whole date may be missing.
bool StoredValues::is_in_utc(Expr time) const {
  return time.type().id != TypeId::timestamptz || b_.environment().zone.is_utc();
}

void StoredValues::add_periods(Expr meaning, Expr stored) {
  if (casts(meaning, timestamp_types, TypeId::date)) {
    const Expr start = b_.cast(stored, meaning[0].type().id);
    periods_.push_back({meaning[0], day, start});
    if (truncation_unit(meaning[0]) >= day) add_periods(meaning[0], start);
  }
  const std::optional<TimeUnit> unit = truncation_unit(meaning);
  if (!unit || unit > millennium || (unit < day && !is_in_utc(meaning))) return;
  periods_.push_back({meaning[1], *unit, stored});
  if (casts(meaning[1], TypeId::date, timestamp_types) && is_in_utc(meaning))
    periods_.push_back({meaning[1][0], *unit, b_.cast(stored, TypeId::date)});
}

std::optional<Expr> StoredValues::derive(Expr wanted, bool may_be_equal) const {
  if (const auto found = stored_.find(wanted); found != stored_.end() && (found->second.is_identical || may_be_equal))
    return found->second.value;
  if (wanted.is_volatile()) return std::nullopt;
  if (others_.contains(wanted.columns())) return wanted;
  if (wanted.as_column()) return std::nullopt;
  const bool only_compares = wanted.is_comparison() || wanted.kind() == ExprKind::in_list || tests_for_null(wanted);
  std::vector<Expr> args;
  for (Expr arg : wanted.args()) {
    const std::optional<Expr> own = derive(arg, only_compares);
    if (!own) return from_periods(wanted);
    args.push_back(*own);
  }
  return b_.with_args(wanted, std::move(args));
}

std::optional<Expr> StoredValues::start_within(Expr subject, TimeUnit unit) const {
  for (const Period& period : periods_) {
    if (period.subject == subject && lies_within(period.unit, unit)) return period.start;
  }
  const bool is_of_a_date = casts(subject, TypeId::date, timestamp_types) && is_in_utc(subject);
  const std::optional<Expr> start = is_of_a_date ? start_within(subject[0], unit) : std::nullopt;
  return start ? std::optional(b_.with_args(subject, {*start})) : std::nullopt;
}

// What is the same throughout a period can be computed from its start.
std::optional<Expr> StoredValues::from_periods(Expr wanted) const {
  const std::optional<TimeUnit> unit = casts(wanted, timestamp_types, TypeId::date) ? day
                                       : extracts(wanted)                           ? period_of_field(unit_of(wanted))
                                                                                    : truncation_unit(wanted);
  std::vector<Expr> args = wanted.args();
  if (const std::optional<Expr> start = unit ? start_within(args.back(), *unit) : std::nullopt) {
    args.back() = *start;
    return b_.with_args(wanted, args);
  }
  for (const Period& period : periods_) {
    if (period.subject != wanted[0] || !(tests_for_null(wanted) || splits_no_period(wanted, period.unit))) continue;
    args[0] = period.start;
    return b_.with_args(wanted, args);
  }
  return std::nullopt;
}

bool StoredValues::splits_no_period(Expr comparison, TimeUnit unit) const {
  constexpr std::array names{"microsecond", "millisecond", "second", "minute", "hour",    "day",       "week",
                             "month",       "quarter",     "year",   "decade", "century", "millennium"};
  if (!comparison.is_comparison() || comparison[1].as_constant() == nullptr) return false;
  Expr bound = comparison[1];
  const bool is_date = bound.type().id == TypeId::date;
  if (is_date && (comparison.is_call_to("<=") || comparison.is_call_to(">"))) {
    bound = b_.call("+", {bound, b_.constant(Value::of(1))});
  } else if (!comparison.is_call_to(">=") && !comparison.is_call_to("<")) {
    return false;
  }
  if (is_date) bound = b_.cast(bound, TypeId::timestamp);
  const Expr name = b_.constant(Value::of(Text(names.at(static_cast<size_t>(unit))), TypeId::text));
  if (!simplify(b_, b_.call("=", {b_.call("date_trunc", {name, bound}), bound})).is_boolean(true)) return false;
  if (is_in_utc(bound)) return true;
  // Clocks that are set back around midnight put some of a day's instants before its start.
  const Expr hours = b_.constant(Value::parse(TypeId::interval, "3 hours"));
  auto local = [&](Expr instant) { return b_.cast(instant, TypeId::timestamp); };
  return simplify(b_, b_.call("=", {local(b_.call("-", {bound, hours})), b_.call("-", {local(bound), hours})}))
      .is_boolean(true);
}

}  // namespace tufa
