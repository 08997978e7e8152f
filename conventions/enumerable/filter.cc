#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/enumerable/evaluator.h"
#include "conventions/enumerable/key_filters.h"
#include "conventions/enumerable/shipped_keys.h"
#include "core/lists.h"
#include "optimizer/algebra/conditions.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {
namespace {

/// A filter that first works out its scalar subqueries, for key filters in its input.
struct ShippingFilter : Filter {
  std::vector<Expr> shipped;
  bool operator==(const ShippingFilter&) const = default;
};

class FilterStream final : public Stream {
 public:
  FilterStream(Execution& execution, const Filter& filter, const ColumnList& wanted, std::span<const Expr> shipped = {})
      : filter_(filter),
        evaluator_(execution, (ColumnSet(wanted) | filter.reads()).list()),
        pick_(evaluator_.layout(), wanted),
        input_(open_with_keys(execution, filter.input, evaluator_.layout(), shipped, keys_)) {}
  FilterStream(Execution& execution, const ShippingFilter& filter, const ColumnList& wanted)
      : FilterStream(execution, filter, wanted, filter.shipped) {}
  FilterStream(const FilterStream& original, StreamPtr input)
      : filter_(original.filter_),
        evaluator_(original.evaluator_.twin()),
        pick_(original.pick_),
        input_(std::move(input)) {}

  StreamPtr fork() override {
    const bool may_fork = keys_.empty() && Evaluator::may_share(filter_.where);
    return may_fork ? std::make_unique<FilterStream>(*this, input_->fork()) : nullptr;
  }

  std::optional<Batch> next() override {
    for (const std::shared_ptr<ShippedKeys>& keys : std::exchange(keys_, {})) keys->add(evaluator_, Batch{1});
    while (std::optional<Batch> batch = input_->next()) {
      Selection passed = evaluator_.rows_that_pass(filter_.where, *batch);
      if (!passed.empty()) return pick_(*batch).select(passed);
    }
    return std::nullopt;
  }

 private:
  const Filter& filter_;
  Evaluator evaluator_;
  ColumnPicker pick_;
  KeysByCondition keys_;
  StreamPtr input_;
};

template <class Op>
Cost filter_cost(const Op& filter, double /*rows*/, Metadata& metadata) {
  return metadata.rows(filter.input) * costs::evaluate_row * static_cast<double>(filter.where.size());
}

std::optional<Rel> read_nothing(Builder& b, const Filter& filter) {
  return is_false(filter.where) ? std::optional(b.make(Values{filter.columns().list()})) : std::nullopt;
}

// A subquery that can raise has not become a join, which would have sent its value as a key.
std::optional<Rel> ship_subquery_values(Match& match, const Filter& filter) {
  Builder& b = match.b;
  const auto [plain, rest] = filter.where.split([](Expr condition) { return !condition.has_subquery(); });
  ShippingFilter shipping{{b.filter(filter.input, plain), rest}};
  for (Expr each : rest) {
    const std::optional<Expr> condition =
        each.has_subquery() && each.parameters().empty() ? as_key_condition(b, each, filter.input) : std::nullopt;
    if (!condition || !(*condition)[1].columns().empty() || contains(shipping.shipped, *condition)) continue;
    const std::optional<Rel> filtered = with_key_filter(
        b, shipping.input, *condition, match.metadata.selectivity(*condition, std::array{filter.input}));
    if (!filtered) continue;
    shipping.input = *filtered;
    shipping.shipped.push_back(*condition);
  }
  return shipping.shipped.empty() ? std::nullopt : std::optional(b.implement(shipping, match.required, match.required));
}

}  // namespace

void add_filter(Enumerable& engine) {
  engine.define<Filter, FilterStream>(filter_cost, {keep_input_order<Filter>, Derivation::left});
  engine.define<ShippingFilter, FilterStream>(filter_cost, {keep_input_order<ShippingFilter>});
  engine.add_rule("implement_filter", implement_as_it_is<Filter>);
  engine.add_rule("ship_keys", ship_subquery_values);
  engine.add_rule(substitution("read_nothing", read_nothing));
}

}  // namespace tufa
