#pragma once

#include <exception>

#include "conventions/enumerable/hash_parts.h"
#include "conventions/enumerable/join_streams.h"
#include "conventions/enumerable/sorter.h"

namespace tufa {

/// With no keys all right rows share one bucket, which makes it a nested loop.
///
/// If the right input does not fit, both go to disk in parts by their keys, and each pair of parts is joined. A right
/// part that still does not fit is taken in shares, for each of which the left part is read again.
class HashJoinStream final : public JoinStream {
 public:
  HashJoinStream(Execution& execution, const PhysicalJoin& join, const ColumnList& wanted)
      : JoinStream(execution, join, wanted), wanted_types_(execution.types_of(wanted)), keys_(key_types()) {}
  HashJoinStream(const HashJoinStream& original, StreamPtr left)
      : JoinStream(original, std::move(left)), keys_({}), held_keys_(original.held_keys_) {}

  std::optional<Batch> next() override;
  StreamPtr fork() override;

 private:
  bool start() override;
  std::optional<bool> start_again() override;
  std::vector<uint32_t> find_buckets(const Batch& keys) override;

  /// Nothing if they cannot be computed.
  std::optional<Batch> try_right_keys(const Batch& batch);
  /// Returns whether there is room for more.
  bool hold(const Batch& batch);
  void index_buckets();
  void let_go();
  void ship_keys_of(const Batch& batch);
  void split_inputs();

  std::vector<TypeId> wanted_types_;
  KeyTable keys_;
  const KeyTable& held_keys_ = keys_;  // In a twin, the original's.
  std::vector<uint32_t> bucket_of_row_;
  size_t held_bytes_ = 0;
  std::exception_ptr key_error_;  // Counts only if there is a left row, without which no key would be needed.

  std::optional<HashParts> right_parts_;
  std::optional<HashParts> left_parts_;
  size_t parts_begun_ = 0;
  std::optional<Sorter> in_left_order_;
};

}  // namespace tufa
