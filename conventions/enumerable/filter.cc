#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/enumerable/evaluator.h"
#include "optimizer/algebra/conditions.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {
namespace {

class FilterStream final : public Stream {
 public:
  FilterStream(Execution& execution, const Filter& filter, const ColumnList& wanted)
      : filter_(filter),
        evaluator_(execution, (ColumnSet(wanted) | filter.reads()).list()),
        pick_(evaluator_.layout(), wanted),
        input_(execution.open(filter.input, evaluator_.layout())) {}

  std::optional<Batch> next() override {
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
  StreamPtr input_;
};

Cost filter_cost(const Filter& filter, double /*rows*/, Metadata& metadata) {
  return metadata.rows(filter.input) * costs::evaluate_row * static_cast<double>(filter.where.size());
}

std::optional<Rel> read_nothing(Builder& b, const Filter& filter) {
  return is_false(filter.where) ? std::optional(b.make(Values{filter.columns().list()})) : std::nullopt;
}

}  // namespace

void add_filter(Enumerable& engine) {
  engine.define<Filter, FilterStream>(filter_cost, {keep_input_order<Filter>, Derivation::left});
  engine.add_rule("implement_filter", implement_as_it_is<Filter>);
  engine.add_rule(substitution("read_nothing", read_nothing));
}

}  // namespace tufa
