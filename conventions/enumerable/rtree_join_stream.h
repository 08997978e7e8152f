#pragma once

#include <exception>

#include "conventions/enumerable/box_tree.h"
#include "conventions/enumerable/join_streams.h"
#include "core/spill.h"

namespace tufa {

/// A left row's bucket is the right rows whose boxes meet its own. A right input that does not fit is taken in shares,
/// for each of which the left rows are read again, from disk.
class RTreeJoinStream final : public JoinStream {
 public:
  RTreeJoinStream(Execution& execution, const RTreeJoin& join, const ColumnList& wanted);
  RTreeJoinStream(const RTreeJoinStream& original, StreamPtr left);

  StreamPtr fork() override;

 private:
  bool start() override;
  std::optional<bool> start_again() override;
  std::vector<uint32_t> find_buckets(const Batch& keys) override;

  /// Returns whether there is room for more.
  bool hold(const Batch& batch);
  bool index_boxes();

  std::vector<BoxTree::Entry> boxes_;
  BoxTree tree_;
  std::exception_ptr key_error_;  // Counts only if there is a left row, without which no key would be needed.
  std::optional<BatchStore> later_right_rows_;
  std::optional<BatchStore> left_rows_;
};

}  // namespace tufa
