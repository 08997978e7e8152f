#pragma once

#include "core/cancellation.h"
#include "core/memory.h"
#include "optimizer/algebra/expr.h"
#include "optimizer/algebra/rel.h"

namespace tufa {

class SourceReader;

/// What the operators of one run share. A plan holds no run state, so it can be run again.
struct Execution {
  const Columns& columns;
  Environment environment;
  Cancellation cancellation;
  std::shared_ptr<MemoryPool> memory;
  SourceReader& sources;

  /// The rows of an Enumerable plan, with exactly the `wanted` columns. The stream must not outlive this object, and
  /// may be pulled again after its end.
  StreamPtr open(Rel plan, const ColumnList& wanted);
  std::vector<TypeId> types_of(const ColumnList& list) const;
};

/// Takes some columns, by name, from batches that all have one layout.
class ColumnPicker {
 public:
  ColumnPicker(const ColumnList& layout, const ColumnList& wanted);
  Batch operator()(const Batch& batch) const;

 private:
  std::vector<size_t> positions_;
};

size_t position_of(ColumnId column, const ColumnList& layout);

}  // namespace tufa
