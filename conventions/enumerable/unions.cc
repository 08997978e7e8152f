#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/enumerable/merged_rows.h"
#include "core/lists.h"

namespace tufa {
namespace {

/// A union of inputs that are each in the order, which it keeps.
struct Merge : Union {
  static constexpr std::string_view name = "Merge";
  Ordering order;

  void narrow(const ColumnSet& wanted) { Union::narrow(wanted | columns_of(order)); }
  std::string describe(const Columns& names) const { return "by " + to_string(order, names); }
  bool operator==(const Merge&) const = default;
};

std::vector<StreamPtr> open_inputs(Execution& execution, const Union& all, const ColumnList& outputs) {
  std::vector<StreamPtr> streams;
  for (size_t i = 0; i < all.inputs.size(); ++i) {
    ColumnList sources = map_to_vector(outputs, [&](ColumnId output) { return all.source_of(output, i); });
    streams.push_back(execution.open(all.inputs[i], sources));
  }
  return streams;
}

class UnionStream final : public Stream {
 public:
  UnionStream(Execution& execution, const Union& all, const ColumnList& wanted)
      : inputs_(open_inputs(execution, all, wanted)) {}

  std::optional<Batch> next() override {
    for (; current_ < inputs_.size(); ++current_) {
      if (std::optional<Batch> batch = inputs_[current_]->next()) return batch;
    }
    return std::nullopt;
  }

 private:
  std::vector<StreamPtr> inputs_;
  size_t current_ = 0;
};

class MergeStream final : public Stream {
 public:
  MergeStream(Execution& execution, const Merge& merge, const ColumnList& wanted)
      : layout_((ColumnSet(wanted) | columns_of(merge.order)).list()),
        pick_(layout_, wanted),
        rows_(open_inputs(execution, merge, layout_), {merge.order, layout_, execution.columns},
              execution.types_of(layout_)) {}

  std::optional<Batch> next() override {
    std::optional<Batch> batch = rows_.next();
    return batch ? std::optional(pick_(*batch)) : std::nullopt;
  }

 private:
  ColumnList layout_;
  ColumnPicker pick_;
  MergedRows rows_;
};

Cost union_cost(const Union& /*all*/, double rows, Metadata& /*metadata*/) { return rows * costs::pass_row; }

Cost merge_cost(const Merge& merge, double rows, Metadata& /*metadata*/) {
  return costs::sort(rows, static_cast<double>(merge.inputs.size() - 1));
}

std::optional<Rel> merge_in_order(Match& match, const Union& all) {
  Merge merge{all, match.required.order};
  for (size_t i = 0; i < all.inputs.size(); ++i) {
    Traits traits = match.required;
    for (SortKey& key : traits.order) key.column = all.source_of(key.column, i);
    merge.inputs[i] = match.b.require(all.inputs[i], traits);
  }
  return match.b.make(merge, match.required);
}

}  // namespace

void add_unions(Enumerable& engine) {
  engine.define<Union, UnionStream>(union_cost, {merge_in_order});
  engine.define<Merge, MergeStream>(merge_cost);
  engine.add_rule("implement_union", implement_as_it_is<Union>);
}

}  // namespace tufa
