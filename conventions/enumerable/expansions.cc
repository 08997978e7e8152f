

#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/enumerable/evaluator.h"
#include "conventions/enumerable/row_buffer.h"
#include "core/lists.h"
#include "optimizer/metadata/metadata.h"

// The operators that give some rows for each row of their input.

namespace tufa {
namespace {

/// A subclass makes the added columns, for one row of the input at a time.
class ExpandingStream : public Stream {
 public:
  std::optional<Batch> next() final {
    while (true) {
      if (row_ == batch_.rows) {
        std::optional<Batch> more = input_->next();
        if (!more) return std::nullopt;
        batch_ = std::move(*more);
        row_ = 0;
        start_batch(batch_);
      }
      auto added = map_to_vector(added_, [&](ColumnId column) { return Vector(execution_.columns[column].type.id); });
      std::vector<uint32_t> parents;
      while (row_ < batch_.rows && parents.size() < max_batch_rows) {
        execution_.cancellation.check();
        if (!std::exchange(is_started_, true)) start_row(row_);
        const size_t count = append_rows(added, max_batch_rows - parents.size());
        parents.insert(parents.end(), count, row_);
        is_started_ = count > 0;
        row_ += is_started_ ? 0 : 1;
      }
      if (parents.empty()) continue;
      Batch out = batch_.select(Selection(std::move(parents)));
      append_all(out.columns, Batch::of(std::move(added), out.rows).columns);
      return pick_(out);
    }
  }

 protected:
  ExpandingStream(Execution& execution, Rel input, const ColumnSet& needed, ColumnList added, const ColumnList& wanted)
      : execution_(execution),
        evaluator_(execution, (needed & input.columns()).list()),
        added_(std::move(added)),
        pick_(concatenated(evaluator_.layout(), added_), wanted),
        input_(execution.open(input, evaluator_.layout())) {}

  virtual void start_batch(const Batch& batch) = 0;
  virtual void start_row(size_t row) = 0;
  /// Returns how many it has appended, which is none only at the end of the row's.
  virtual size_t append_rows(std::vector<Vector>& out, size_t most) = 0;

  Execution& execution_;
  Evaluator evaluator_;
  ColumnList added_;

 private:
  ColumnPicker pick_;
  StreamPtr input_;
  Batch batch_;
  size_t row_ = 0;
  bool is_started_ = false;
};

class ExpandStream final : public ExpandingStream {
 public:
  ExpandStream(Execution& execution, const Expand& expand, const ColumnList& wanted)
      : ExpandingStream(execution, expand.input, ColumnSet(wanted) | expand.reads(), added_by(expand), wanted),
        expand_(expand) {}

 private:
  static ColumnList added_by(const Expand& expand) {
    ColumnList columns = map_to_vector(expand.calls, &SetCall::column);
    if (expand.ordinality) columns.push_back(*expand.ordinality);
    return columns;
  }

  void start_batch(const Batch& batch) override {
    args_ = map_to_vector(expand_.calls, [&](const SetCall& call) {
      return evaluator_.evaluate(call.args, batch, Selection::range(0, batch.rows));
    });
  }

  void start_row(size_t row) override {
    generators_.clear();
    for (size_t i = 0; const SetCall& call : expand_.calls) {
      const Batch& args = args_[i++];
      generators_.push_back(call.function->make_generator(
          {args.columns, args.rows, execution_.columns[call.column].type, execution_.environment}, row));
    }
    number_ = 0;
  }

  size_t append_rows(std::vector<Vector>& out, size_t most) override {
    size_t longest = 0;
    const size_t before = out[0].size();
    for (size_t i = 0; i < generators_.size(); ++i) {
      size_t count = 0;
      while (count < most && generators_[i](out[i])) ++count;
      longest = std::max(longest, count);
    }
    for (size_t i = 0; i < generators_.size(); ++i) {
      while (out[i].size() < before + longest) out[i].append_null();
    }
    for (size_t i = 0; expand_.ordinality && i < longest; ++i) out.back().append(++number_);
    return longest;
  }

  const Expand& expand_;
  std::vector<Batch> args_;
  std::vector<Generator> generators_;
  int64_t number_ = 0;
};

class LateralStream final : public ExpandingStream {
 public:
  LateralStream(Execution& execution, const Lateral& lateral, const ColumnList& wanted)
      : ExpandingStream(execution, lateral.input, ColumnSet(wanted) | lateral.reads(),
                        (lateral.outputs & ColumnSet(wanted)).list(), wanted),
        lateral_(lateral) {}

 private:
  void start_batch(const Batch& batch) override {
    args_ = evaluator_.evaluate(lateral_.subquery.args(), batch, Selection::range(0, batch.rows));
  }

  void start_row(size_t row) override {
    rows_.reset();
    rows_ = execution_.open(*lateral_.subquery.as_subquery(), args_, row, added_);
    owes_padding_ = lateral_.keeps_unmatched;
  }

  size_t append_rows(std::vector<Vector>& out, size_t most) override {
    if (pending_.rows == 0) pending_ = rows_->next().value_or(Batch());
    if (std::exchange(owes_padding_, false) && pending_.rows == 0)
      pending_ = RowBuffer(execution_.types_of(added_)).nulls(1);
    const size_t count = std::min(most, pending_.rows);
    for (size_t i = 0; i < pending_.columns.size(); ++i)
      out[i].append(*pending_.columns[i].vector, pending_.columns[i].selection.indices().first(count));
    pending_ = pending_.slice(count, pending_.rows - count);
    return count;
  }

  const Lateral& lateral_;
  Batch args_;
  StreamPtr rows_;
  Batch pending_;
  bool owes_padding_ = false;
};

template <class Op>
Cost expansion_cost(const Op& /*op*/, double rows, Metadata& /*metadata*/) {
  return rows * costs::evaluate_row;
}

}  // namespace

void add_expansions(Enumerable& engine) {
  engine.define<Expand, ExpandStream>(expansion_cost<Expand>, {keep_input_order<Expand>});
  engine.define<Lateral, LateralStream>(expansion_cost<Lateral>, {keep_input_order<Lateral>});
  engine.add_rule("implement_expand", implement_as_it_is<Expand>);
  engine.add_rule("implement_lateral", implement_as_it_is<Lateral>);
}

}  // namespace tufa
