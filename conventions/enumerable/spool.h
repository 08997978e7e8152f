#pragma once

#include <exception>

#include "conventions/enumerable/execution.h"
#include "core/spill.h"

namespace tufa {

/// Rows that are kept, to be read any number of times. It takes them from its input only as a reader asks for them.
class Spool {
 public:
  /// With no input: its rows are added.
  Spool(Execution& execution, ColumnList layout);
  Spool(Execution& execution, Rel input, const ColumnList& layout);
  Spool(Execution& execution, StreamPtr input, ColumnList layout);

  const ColumnList& layout() const { return layout_; }
  void add(const Batch& batch) { batches_.push_back(batch); }
  /// Nothing past the last.
  std::optional<Batch> batch(size_t number);

 private:
  ColumnList layout_;
  StreamPtr input_;
  std::exception_ptr error_;
  BatchStore batches_;
};

class SpoolStream : public Stream {
 public:
  SpoolStream(std::shared_ptr<Spool> spool, const ColumnList& wanted)
      : spool_(std::move(spool)), pick_(spool_->layout(), wanted) {}

  std::optional<Batch> next() override;

 private:
  std::shared_ptr<Spool> spool_;
  ColumnPicker pick_;
  size_t next_ = 0;
};

}  // namespace tufa
