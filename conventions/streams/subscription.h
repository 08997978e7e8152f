#pragma once

#include "core/error.h"
#include "optimizer/algebra/expr.h"
#include "optimizer/algebra/table.h"

// What an adapter provides for a table that is `streaming`.

namespace tufa {

struct StreamRequest {
  TablePtr table;
  ColumnList outputs;
  Conjuncts hints;         // Rows that fail one need not be given.
  const Columns& columns;  // Like the hints, it lasts only for the call.
  bool is_timed;           // The query waits for watermarks, so a row can be late.
};

/// What has come since the last time.
struct Arrivals {
  struct Skipped {
    uint64_t count = 0;
    std::string first;  // Which it was, and what was wrong with it.
  };

  std::vector<Batch> batches;
  size_t bytes = 0;  // On the wire.
  bool may_have_more = false;
  /// Of the event time's type. No later row is before it, and it never falls.
  std::optional<Value> watermark;
  bool is_idle = false;  // It has had nothing for so long that it need not be waited for.
  Skipped late;
  Skipped malformed;
  std::vector<SqlError> warnings;
};

/// Its errors are as a Connection's. Opening and destroying it may block, so both are done on workers.
class Subscription {
 public:
  virtual ~Subscription() = default;

  virtual void open() = 0;
  /// The most that it reads ahead, outside the memory that queries count.
  virtual size_t buffer_bytes() const = 0;
  /// Does not wait. Rows that come before a fault are given first, and the next call throws. While it is idle, its
  /// watermark keeps up with `of_others`: that of the query's other streams, or the least integer.
  virtual Arrivals poll(size_t most_rows, int64_t of_others) = 0;
};

}  // namespace tufa
