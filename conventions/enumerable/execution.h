#pragma once

#include <unordered_map>
#include "core/cancellation.h"
#include "core/memory.h"
#include "optimizer/algebra/expr.h"
#include "optimizer/plan.h"

namespace tufa {

class SourceReader;
class Spool;

/// What the operators of one run share. A plan holds no run state, so it can be run again.
struct Execution {
  const Columns& columns;
  Environment environment;
  Cancellation cancellation;
  std::shared_ptr<MemoryPool> memory;
  SourceReader& sources;

  std::unordered_map<const Subquery*, Rel> subquery_plans;
  std::unordered_map<ColumnId, Value> parameters;
  std::unordered_map<ColumnId, std::shared_ptr<Spool>> shared_rows;
  /// The parts of subqueries and recursions that give the same rows each time. They run once.
  std::unordered_map<Rel, std::shared_ptr<Spool>> fixed_parts;

  /// Like `open`, for a whole plan. Once this returns, no more reads are asked of the sources.
  StreamPtr start(const Plan& plan, const ColumnList& wanted);
  /// The rows of an Enumerable plan, with exactly the `wanted` columns. The stream must not outlive this object, and
  /// may be pulled again after its end.
  StreamPtr open(Rel plan, const ColumnList& wanted);
  /// The rows of a subquery, whose parameters take their values from one row of `args`.
  StreamPtr open(const Subquery& subquery, const Batch& args, size_t row, const ColumnList& wanted);
  void set_parameters(const Subquery& subquery, const Batch& args, size_t row);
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
