#pragma once

#include "conventions/enumerable/row_order.h"

namespace tufa {

/// The rows of inputs that are each in an order, in that order. Of rows that tie, an earlier input's come first.
class MergedRows final : public Stream {
 public:
  MergedRows(std::vector<StreamPtr> inputs, RowOrder order, std::vector<TypeId> types);

  std::optional<Batch> next() override;

 private:
  struct Cursor {
    StreamPtr input;
    Batch batch;
    size_t row = 0;
  };

  bool is_later(const Cursor* a, const Cursor* b) const;

  RowOrder order_;
  std::vector<TypeId> types_;
  std::vector<Cursor> cursors_;
  std::vector<Cursor*> to_refill_;
  std::vector<Cursor*> heap_;
};

}  // namespace tufa
