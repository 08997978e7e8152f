#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/enumerable/row_order.h"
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
      : execution_(execution),
        layout_((ColumnSet(wanted) | top.reads()).list()),
        order_(top.order, layout_, execution.columns),
        pick_(layout_, wanted),
        input_(execution.open(top.input, layout_)),
        rows_(execution.types_of(layout_)),
        memory_(execution.memory, "a sort"),
        position_(top.offset),
        end_(top.count ? position_ + *top.count : std::numeric_limits<size_t>::max()) {}

  std::optional<Batch> next() override {
    if (input_ != nullptr) sort_input();
    if (position_ >= sorted_.size()) return std::nullopt;
    Batch batch = sorted_batch(position_);
    position_ += batch.rows;
    return pick_(batch);
  }

 private:
  void sort_input() {
    while (std::optional<Batch> batch = input_->next()) {
      rows_.append(*batch);
      memory_.resize(rows_.heap_bytes() + rows_.size() * RowOrder::scratch_bytes_per_row);
      if (rows_.size() / 2 >= std::max(end_, max_batch_rows)) drop_rows_past_the_end();
    }
    input_.reset();
    sorted_ = order_.first_rows(rows_, end_, execution_.cancellation);
  }

  void drop_rows_past_the_end() {
    sorted_ = order_.first_rows(rows_, end_, execution_.cancellation);
    RowBuffer kept(execution_.types_of(layout_));
    while (kept.size() < sorted_.size()) kept.append(sorted_batch(kept.size()));
    rows_ = std::move(kept);
  }

  Batch sorted_batch(size_t first) const {
    std::span rows = std::span(sorted_).subspan(first, std::min(max_batch_rows, sorted_.size() - first));
    return rows_.select(Selection({rows.begin(), rows.end()}));
  }

  Execution& execution_;
  ColumnList layout_;
  RowOrder order_;
  ColumnPicker pick_;
  StreamPtr input_;
  RowBuffer rows_;
  Reservation memory_;
  std::vector<uint32_t> sorted_;
  size_t position_;
  size_t end_;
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
