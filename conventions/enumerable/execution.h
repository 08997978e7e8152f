#pragma once

#include <unordered_map>
#include "core/cancellation.h"
#include "core/memory.h"
#include "optimizer/algebra/expr.h"
#include "optimizer/plan.h"

namespace tufa {

struct Converter;
class SourceReader;
class ShippedKeys;
class Spool;
class StreamState;

/// What the operators of one run share. A plan holds no run state, so it can be run again.
struct Execution {
  const Columns& columns;
  Environment environment;
  Cancellation cancellation;
  std::shared_ptr<MemoryPool> memory;
  SourceReader& sources;
  size_t threads = 1;  // That one operator may use.

  std::unordered_map<const Subquery*, Rel> subquery_plans;
  std::unordered_map<ColumnId, Value> parameters;
  std::unordered_map<ColumnId, std::shared_ptr<Spool>> shared_rows;
  /// By their conditions, for as long as a join is opening the input that they are for.
  std::unordered_map<Expr, std::shared_ptr<ShippedKeys>> shipped_keys;
  /// The parts of subqueries and recursions that give the same rows each time. They run once.
  std::unordered_map<Rel, std::shared_ptr<Spool>> fixed_parts;

  /// The converters whose statements are the same as another's, each with the rows that they all read.
  std::unordered_map<const Converter*, std::shared_ptr<std::weak_ptr<Spool>>> repeated_reads;
  std::unordered_map<const Converter*, double> expected_rows;
  bool defers_reads = false;  // Those that are asked for now wait until they are pulled from.
  /// For each converter that has shipments, and is still there: what loads them.
  std::vector<std::weak_ptr<std::function<void()>>> loaders;
  StreamState* stream = nullptr;  // What a stream's plan keeps from one round to the next.

  /// Like `open`, for a whole plan. Once this returns, no more reads are asked of the sources.
  StreamPtr start(const Plan& plan, const ColumnList& wanted);
  /// Forgets all that it has read, so that it can start again.
  void clear();
  /// Comes after the sources have started, and before the first row is pulled. Throws ShipmentFailed.
  void load_shipments() const;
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
