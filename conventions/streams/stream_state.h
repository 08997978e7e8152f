#pragma once

#include <map>

#include "conventions/enumerable/evaluator.h"
#include "conventions/enumerable/stored_rows.h"
#include "core/error.h"
#include "optimizer/streams/operators.h"

namespace tufa {

/// What one operator keeps from round to round.
class OperatorState {
 public:
  virtual ~OperatorState() = default;

  /// The columns of the batches that it takes, and of those that it gives.
  virtual ColumnList input_layout() const = 0;
  virtual ColumnList output_layout() const = 0;
  virtual void add(const Batch& batch) = 0;
  /// Ends a round: gives the rows that are complete by the watermarks as they are now.
  virtual void release(BatchStore& out) = 0;
  /// Whether that would give any.
  virtual bool is_due() = 0;
  virtual size_t bytes() const = 0;
  /// How many rows it goes over again in each round.
  virtual size_t revisited_rows() const { return 0; }
};

/// The floors of some rising columns.
class Floors {
 public:
  Floors(Execution& execution, std::vector<Rising> rising);

  /// Returns false while there are none.
  bool update();
  const std::vector<Rising>& rising() const { return rising_; }
  const std::vector<Value>& values() const { return values_; }
  /// For a row that has come though it is below a floor, as where a clock that is set back takes the date with it.
  SqlError broken_promise() const;

 private:
  Execution& execution_;
  Evaluator evaluator_;
  std::vector<Rising> rising_;
  std::vector<Value> values_;
};

/// All that a stream's plan keeps, and the rows that have come for the round.
class StreamState {
 public:
  struct Input {
    ColumnList layout;
    std::vector<Batch> batches;
  };
  using MakeState = std::function<std::unique_ptr<OperatorState>()>;

  /// By the scan's watermark.
  Input& input(ColumnId scan) { return inputs_[scan]; }
  /// The operator's rows for this round. It takes all its input among the execution's loaders, even if no operator
  /// above asks for a row.
  StreamPtr open(Execution& execution, const void* op, Rel input, const MakeState& make, const ColumnList& wanted);
  void end_round();

  bool is_due();
  size_t bytes() const;
  size_t revisited_rows() const;

  bool is_over = false;

 private:
  struct Slot;
  class SlotRows;

  std::map<ColumnId, Input> inputs_;
  std::map<const void*, std::shared_ptr<Slot>> slots_;
};

/// How an operator with a `State` runs.
template <class State>
class RoundStream final : public Stream {
 public:
  template <class Op>
  RoundStream(Execution& execution, const Op& op, const ColumnList& wanted)
      : rows_(execution.stream->open(
            execution, &op, op.input, [&] { return std::make_unique<State>(execution, op); }, wanted)) {}

  std::optional<Batch> next() override { return rows_->next(); }

 private:
  StreamPtr rows_;
};

class Enumerable;

// A source file each.
void add_holdback(Enumerable& engine);
void add_session_aggregate(Enumerable& engine);
void add_windowed_aggregate(Enumerable& engine);

}  // namespace tufa
