#include "conventions/costs.h"
#include "conventions/enumerable/enumerable.h"
#include "conventions/streams/stream_state.h"

// Where a stream's rows begin and end.

namespace tufa {
namespace {

class ArrivedRows final : public Stream {
 public:
  ArrivedRows(Execution& execution, const StreamScan& scan, const ColumnList& wanted)
      : input_(execution.stream->input(scan.watermark)), pick_(input_.layout, wanted) {}

  std::optional<Batch> next() override {
    return next_ < input_.batches.size() ? std::optional(pick_(input_.batches[next_++])) : std::nullopt;
  }

 private:
  const StreamState::Input& input_;
  ColumnPicker pick_;
  size_t next_ = 0;
};

class LimitState final : public OperatorState {
 public:
  LimitState(Execution& execution, const StreamLimit& limit)
      : stream_(*execution.stream),
        layout_(limit.columns().list()),
        to_skip_(limit.offset),
        to_give_(limit.count.value_or(INT64_MAX)),
        taken_(execution.memory, "a stream") {}

  ColumnList input_layout() const override { return layout_; }
  ColumnList output_layout() const override { return layout_; }
  bool is_due() override { return false; }
  size_t bytes() const override { return 0; }

  void add(const Batch& batch) override {
    const size_t skipped = std::min(to_skip_, batch.rows);
    const size_t given = std::min(to_give_, batch.rows - skipped);
    to_skip_ -= skipped;
    to_give_ -= given;
    if (given > 0) taken_.push_back(batch.slice(skipped, given));
  }

  void release(BatchStore& out) override {
    while (taken_.size() > 0) out.push_back(taken_.pop_front());
    taken_.clear();
    stream_.is_over |= to_give_ == 0;
  }

 private:
  StreamState& stream_;
  ColumnList layout_;
  size_t to_skip_;
  size_t to_give_;
  BatchStore taken_;
};

template <class Op>
Cost passing_cost(const Op& /*op*/, double rows, Metadata& /*metadata*/) {
  return rows * costs::pass_row;
}

Rel implement_stream_limit(Match& match, const StreamLimit& limit) {
  const Traits ordered = match.required.ordered_by(limit.order);
  return match.b.implement(limit, ordered, ordered);
}

}  // namespace

void add_streams(Enumerable& engine) {
  engine.define<StreamScan, ArrivedRows>(passing_cost);
  engine.define<StreamLimit, RoundStream<LimitState>>(passing_cost);
  engine.add_rule("implement_stream_scan", implement_as_it_is<StreamScan>);
  engine.add_rule("implement_stream_limit", implement_stream_limit);
  add_holdback(engine);
  add_session_aggregate(engine);
  add_windowed_aggregate(engine);
}

}  // namespace tufa
