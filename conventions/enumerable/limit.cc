#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"

namespace tufa {
namespace {

class LimitStream final : public Stream {
 public:
  LimitStream(Execution& execution, const Limit& limit, const ColumnList& wanted)
      : to_skip_(limit.offset), to_give_(limit.count.value_or(std::numeric_limits<int64_t>::max())) {
    if (to_give_ > 0) input_ = execution.open(limit.input, wanted);
  }

  std::optional<Batch> next() override {
    while (std::optional<Batch> batch = to_give_ > 0 ? input_->next() : std::nullopt) {
      size_t skipped = std::min(to_skip_, batch->rows);
      size_t given = std::min(to_give_, batch->rows - skipped);
      to_skip_ -= skipped;
      to_give_ -= given;
      if (to_give_ == 0) input_.reset();  // Stops the sources at once.
      if (given > 0) return batch->slice(skipped, given);
    }
    return std::nullopt;
  }

 private:
  size_t to_skip_;
  size_t to_give_;
  StreamPtr input_;
};

Cost limit_cost(const Limit& /*limit*/, double rows, Metadata& /*metadata*/) { return rows * costs::pass_row; }

Rel implement_limit(Match& match, const Limit& limit) {
  Traits ordered = match.required.ordered_by(limit.order);
  return match.b.implement(limit, ordered, ordered);
}

}  // namespace

void add_limit(Enumerable& engine) {
  engine.define<Limit, LimitStream>(limit_cost);
  engine.add_rule("implement_limit", implement_limit);
}

}  // namespace tufa
