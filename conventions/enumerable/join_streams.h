#pragma once

#include "conventions/enumerable/evaluator.h"
#include "conventions/enumerable/joins.h"
#include "conventions/enumerable/row_order.h"

namespace tufa {

/// Pairs each left row with a bucket of right rows, tests the pairs, and adds the rows that are given alone. A join
/// method only says which bucket that is.
class JoinStream : public Stream {
 public:
  std::optional<Batch> next() override;

 protected:
  JoinStream(Execution& execution, const PhysicalJoin& join, const ColumnList& wanted);
  /// A twin, which pairs the rows of its own left input with those that the original holds.
  JoinStream(const JoinStream& original, StreamPtr left);
  /// Whether the right rows are all there, and pairing changes nothing about them.
  bool may_fork() const;

  /// Called before anything else. Returns false if no left row can match.
  virtual bool start() { return true; }
  /// Called when the left input has ended. It may put in other inputs, and says as `start` does. Nothing at the end.
  virtual std::optional<bool> start_again() { return std::nullopt; }
  /// For each of the first rows of a left batch, its bucket, or `KeyTable::absent`. A NULL key need not be looked out
  /// for. The rows that it leaves out are offered again.
  virtual std::vector<uint32_t> find_buckets(const Batch& keys) = 0;

  Batch right_keys_of(const Batch& batch);
  Batch left_keys_of(const Batch& batch);
  std::vector<TypeId> key_types() const;

  Execution& execution_;
  const PhysicalJoin& join_;
  const JoinStream& holder_ = *this;  // Of the right rows.
  StreamPtr right_;                   // Before the left, since it is read first.
  std::vector<TypeId> right_types_;
  RowBuffer right_rows_;
  // These two are empty where each right row is a bucket of its own.
  std::vector<uint32_t> rows_by_bucket_;
  std::vector<uint32_t> bucket_starts_;  // And the end of the last.
  /// A right row may be in several, or in none. They are then made for each left batch, and a twin has its own.
  bool buckets_overlap_ = false;
  Reservation memory_;
  std::vector<std::shared_ptr<ShippedKeys>> shipped_;
  Evaluator right_evaluator_;
  Evaluator left_evaluator_;
  StreamPtr left_;

  // For a left input that is read once for each share of the right rows.
  bool is_last_share_ = true;
  std::vector<bool> left_matched_;  // In the shares before this one.
  /// The left batches have a last column more, which goes on to the output. It is NULL for a right row alone.
  bool has_left_numbers_ = false;

 private:
  /// A batch of the left input, and how far its pairs have been made.
  struct Probe {
    Batch batch;
    std::vector<uint32_t> buckets;
    std::vector<bool> matched;
    std::optional<Column> numbers;
    size_t row = 0;
    size_t within_bucket = 0;
  };

  void begin_pass(bool can_match);
  Probe start_probe(Batch batch);
  Batch finish_probe(const Probe& probe);
  /// The left and the right rows of up to a batch of pairs with equal keys.
  using Pairs = std::array<std::vector<uint32_t>, 2>;
  static Pairs pair_with_single_rows(Probe& probe);
  Pairs pair_with_buckets(Probe& probe) const;
  Batch next_matches(Probe& probe);
  Batch next_right_rows_alone();

  Evaluator pair_evaluator_;
  ColumnPicker pick_;

  std::optional<bool> can_match_;
  std::optional<Batch> left_over_;
  size_t left_rows_passed_ = 0;
  std::optional<Probe> probe_;
  std::vector<bool> right_matched_;
  size_t next_right_row_ = 0;
};

class MergeJoinStream final : public JoinStream {
 public:
  MergeJoinStream(Execution& execution, const MergeJoin& join, const ColumnList& wanted)
      : JoinStream(execution, join, wanted), order_(join.key_order, key_types()) {}

 private:
  std::vector<uint32_t> find_buckets(const Batch& keys) override;
  void keep_only_the_last_bucket();
  /// Moves the right input on past the key, holding the rows that equal it.
  void take_rows_equal_to(const Batch& keys, size_t row);

  RowOrder order_;
  Batch batch_;  // Of the right input, with its keys and the first row not yet passed.
  Batch batch_keys_;
  size_t position_ = 0;
  std::optional<Batch> last_key_;
  bool is_full_ = false;
};

}  // namespace tufa
