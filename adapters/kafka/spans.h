#pragma once

#include "adapters/kafka/client.h"
#include "conventions/constant_condition.h"

namespace tufa::kafka {

/// The messages of a partition that may pass some conditions.
struct Span {
  bool is_empty() const { return from && *from >= to; }

  std::optional<int64_t> from;
  int64_t to = INT64_MAX;        // Past the last.
  std::optional<int64_t> since;  // In milliseconds since 1970. Times may be out of order, so there is no until.
};

/// What conditions say of partitions, offsets and timestamps. It holds nothing of their query.
class SpanFinder {
 public:
  SpanFinder() = default;
  SpanFinder(std::span<const Expr> conditions, const Columns& columns, bool needs_all = true);

  /// Whether it leaves any message out.
  bool narrows() const;
  Span in(int32_t partition) const;

 private:
  bool needs_all_ = true;  // Of its parts, or else any.
  std::vector<SpanFinder> parts_;
  std::vector<std::pair<Place, ConstantCondition>> tests_;
};

/// Where to start in each partition of `ends` whose span is not empty. With `must_be_kept`, it throws if a span starts
/// at an offset that has expired.
Offsets find_starts(Client& client, const std::string& topic, const SpanFinder& spans, const Offsets& ends,
                    bool must_be_kept);

}  // namespace tufa::kafka
