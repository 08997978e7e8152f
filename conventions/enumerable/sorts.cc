#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/enumerable/sorter.h"
#include "optimizer/metadata/metadata.h"

namespace tufa {
namespace {

/// A limit that puts its input in order itself, holding little more than the rows that it will give.
struct TopN : Limit {
  static constexpr std::string_view name = "TopN";
};

class SortStream final : public Stream {
 public:
  SortStream(Execution& execution, const Sort& sort, const ColumnList& wanted)
      : SortStream(execution, TopN{{sort.input, sort.order}}, wanted) {}

  SortStream(Execution& execution, const TopN& top, const ColumnList& wanted)
      : cancellation_(execution.cancellation),
        layout_((ColumnSet(wanted) | top.reads()).list()),
        pick_(layout_, wanted),
        input_(execution.open(top.input, layout_)),
        to_skip_(top.offset),
        sorter_(execution, {top.order, layout_, execution.columns}, execution.types_of(layout_), "a sort",
                top.count ? to_skip_ + *top.count : std::numeric_limits<size_t>::max()) {}

  std::optional<Batch> next() override {
    while (std::optional<Batch> batch = input_->next()) sorter_.add(*batch);
    while (std::optional<Batch> batch = sorter_.next()) {
      const size_t skipped = std::min(to_skip_, batch->rows);
      to_skip_ -= skipped;
      if (skipped < batch->rows) return pick_(skipped == 0 ? *batch : batch->slice(skipped, batch->rows - skipped));
      cancellation_.check();
    }
    return std::nullopt;
  }

 private:
  const Cancellation& cancellation_;
  ColumnList layout_;
  ColumnPicker pick_;
  StreamPtr input_;
  size_t to_skip_;
  Sorter sorter_;
};

Cost sort_cost(const Sort& sort, double rows, Metadata& metadata) {
  return costs::sort(rows, rows) + rows * (costs::store_row + costs::store_byte * metadata.row_bytes(sort.columns()));
}

Cost top_n_cost(const TopN& top, double rows, Metadata& metadata) {
  double input_rows = metadata.rows(top.input);
  return costs::sort(input_rows, std::min(input_rows, rows + static_cast<double>(top.offset)));
}

std::optional<Rel> enforce_order(Match& match, const Subset& set) {
  if (match.required.order.empty()) return std::nullopt;
  const Ordering& order = match.required.order;
  return match.b.implement(Sort{set.representative, order}, match.required.ordered_by(order),
                           match.required.unordered());
}

std::optional<Rel> implement_top_n(Match& match, const Limit& limit) {
  if (limit.order.empty() || limit.count.value_or(0) == 0) return std::nullopt;
  return match.b.implement(TopN{limit}, match.required.ordered_by(limit.order), match.required.unordered());
}

}  // namespace

void add_sorts(Enumerable& engine) {
  engine.define<Sort, SortStream>(sort_cost);
  engine.define<TopN, SortStream>(top_n_cost);
  engine.add_rule("enforce_order", enforce_order);
  engine.add_rule("top_n", implement_top_n);
}

}  // namespace tufa
