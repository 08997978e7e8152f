#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/enumerable/evaluator.h"
#include "conventions/enumerable/row_buffer.h"

namespace tufa {
namespace {

class ValuesStream final : public Stream {
 public:
  ValuesStream(Execution& execution, const Values& values, const ColumnList& wanted)
      : rows_(values.rows),
        types_(execution.types_of(values.outputs)),
        evaluator_(execution, {}),
        pick_(values.outputs, wanted) {}

  std::optional<Batch> next() override {
    if (rows_.empty()) return std::nullopt;
    RowBuffer buffer(types_);
    for (; !rows_.empty() && buffer.size() < max_batch_rows; rows_ = rows_.subspan(1)) {
      buffer.append(evaluator_.evaluate(rows_[0], {.rows = 1}, Selection::range(0, 1)));
    }
    return pick_(buffer.select(Selection::range(0, buffer.size())));
  }

 private:
  std::span<const std::vector<Expr>> rows_;
  std::vector<TypeId> types_;
  Evaluator evaluator_;
  ColumnPicker pick_;
};

Cost values_cost(const Values& /*values*/, double rows, Metadata& /*metadata*/) { return rows * costs::evaluate_row; }

}  // namespace

void add_values(Enumerable& engine) {
  engine.define<Values, ValuesStream>(values_cost);
  engine.add_rule("implement_values", implement_as_it_is<Values>);
}

}  // namespace tufa
