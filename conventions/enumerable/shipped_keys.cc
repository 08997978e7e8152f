#include "conventions/enumerable/shipped_keys.h"

#include "core/error.h"
#include "core/geometry/wkb.h"
#include "core/keys.h"
#include "optimizer/algebra/conditions.h"
#include "optimizer/rules/simplify.h"

namespace tufa {

ShippedKeys::ShippedKeys(Execution& execution, Expr condition) : condition_(condition), b_(execution.environment) {
  if (is_equality(condition)) distinct_.emplace(std::array{condition[1].type().id});
}

// An error here is left for the join to meet, if it does.
void ShippedKeys::add(Evaluator& evaluator, const Batch& held) try {
  constexpr size_t most_listed = 500'000;
  constexpr size_t most_listed_bytes = size_t{16} << 20;
  const Column values = evaluator.evaluate(condition_[1], held);
  is_box_test(condition_) ? widen_extent(values) : widen_bounds(values, held.rows);
  if (!distinct_) return;
  distinct_->insert({held.rows, {values}});
  if (distinct_->size() > most_listed || distinct_->heap_bytes() > most_listed_bytes) distinct_.reset();
} catch (const SqlError&) {
  has_failed_ = true;
  distinct_.reset();
}

void ShippedKeys::widen_extent(const Column& shapes) {
  for (size_t row = 0; row < shapes.size(); ++row) {
    const auto box = shapes.is_null(row) ? std::nullopt : geometry::box_of(Reader<Geometry>(shapes)[row]);
    if (box) extent_ ? extent_->add(*box) : void(extent_ = box);
  }
}

void ShippedKeys::widen_bounds(const Column& values, size_t rows) {
  const TypeId type = condition_[1].type().id;
  const Comparer compare = comparer(type);
  std::optional<std::pair<size_t, size_t>> extremes;
  for (size_t row = 0; row < rows; ++row) {
    has_null_ |= values.is_null(row);
    if (values.is_null(row)) continue;
    if (!extremes) extremes = {row, row};
    auto order = [&](size_t other) {
      return compare(*values.vector, values.selection[row], *values.vector, values.selection[other]);
    };
    if (order(extremes->first) < 0) extremes->first = row;
    if (order(extremes->second) > 0) extremes->second = row;
  }
  if (!extremes) return;
  if (Value low(type, values, extremes->first); !least_ || low.compare(*least_) < 0) least_ = low;
  if (Value high(type, values, extremes->second); !greatest_ || high.compare(*greatest_) > 0) greatest_ = high;
}

Expr ShippedKeys::or_null(Expr test, Expr subject, bool has_null) {
  const bool null_matches = has_null && condition_.is_call_to(function_name::is_not_distinct);
  return simplify(b_, null_matches ? b_.disjunction({test, b_.call(function_name::is_null, {subject})}) : test);
}

Expr ShippedKeys::list(Expr subject, size_t first, size_t count) {
  std::vector items{subject};
  for (size_t done = 0; done < count; done += max_batch_rows) {
    const Batch keys = distinct_->keys(first + done, std::min(max_batch_rows, count - done));
    for (size_t i = 0; i < keys.rows; ++i) {
      if (!keys.columns[0].is_null(i)) items.push_back(b_.constant(Value(condition_[1].type().id, keys.columns[0], i)));
    }
  }
  const Expr test = items.size() > 1 ? b_.special_form(ExprKind::in_list, TypeId::boolean, items) : b_.boolean(false);
  return or_null(test, subject, items.size() <= count);
}

std::optional<std::vector<int64_t>> ShippedKeys::integers() const {
  const TypeId type = condition_[1].type().id;
  if (!distinct_ || !integer_types.contains(type) || (has_null_ && !condition_.is_call_to("="))) return std::nullopt;
  const Vector& keys = *distinct_->keys(0, 0).columns[0].vector;
  std::vector<int64_t> found;
  for (size_t i = 0; i < distinct_->size(); ++i) {
    if (!keys.is_null(i))
      found.push_back(type == TypeId::int8   ? keys.get<int64_t>(i)
                      : type == TypeId::int4 ? keys.get<int32_t>(i)
                                             : keys.get<int16_t>(i));
  }
  std::ranges::sort(found);
  return found;
}

Expr ShippedKeys::bounds(Expr subject) {
  if (has_failed_) return b_.boolean(true);
  if (extent_)
    return b_.call(function_name::boxes_meet,
                   {subject, b_.constant(Value::of(geometry::pack({extent_->as_polygon()})))});
  if (!least_) return or_null(b_.boolean(false), subject, has_null_);
  auto compare = [&](std::string_view name) {
    return b_.call(name, {subject, b_.constant(name[0] == '<' ? *greatest_ : *least_)});
  };
  return or_null(
      is_equality(condition_) ? b_.conjunction({compare(">="), compare("<=")}) : compare(condition_.function().name),
      subject, has_null_);
}

StreamPtr open_with_keys(Execution& execution, Rel input, const ColumnList& wanted, std::span<const Expr> conditions,
                         KeysByCondition& keys) {
  for (Expr condition : conditions)
    execution.shipped_keys[condition] = keys.emplace_back(std::make_shared<ShippedKeys>(execution, condition));
  StreamPtr rows = execution.open(input, wanted);
  for (Expr condition : conditions) execution.shipped_keys.erase(condition);
  return rows;
}

}  // namespace tufa
