#include "conventions/enumerable/execution.h"

#include <cassert>

#include "conventions/enumerable/enumerable.h"
#include "conventions/enumerable/spool.h"
#include "conventions/source_convention.h"
#include "core/lists.h"
#include "optimizer/algebra/subquery.h"

namespace tufa {
namespace {

/// Stands between any two operators, so that each loop that pulls batches can be cancelled.
class Checkpoint final : public Stream {
 public:
  Checkpoint(StreamPtr input, const Cancellation& cancellation)
      : input_(std::move(input)), cancellation_(cancellation) {}

  std::optional<Batch> next() override {
    cancellation_.check();
    std::optional<Batch> batch = input_ != nullptr ? input_->next() : std::nullopt;
    if (!batch) input_.reset();  // Frees its memory now, not when the query ends.
    return batch;
  }

 private:
  StreamPtr input_;
  const Cancellation& cancellation_;
};

void spool_fixed_parts(Execution& execution, Rel rel, bool is_repeated) {
  if (execution.fixed_parts.contains(rel)) return;
  // A source is sent no parameters, even where its filter mentions one.
  const Dependencies needs = is_repeated && !rel.is<Converter>() ? Dependencies::of(rel) : Dependencies();
  const bool is_fixed = is_repeated && needs.parameters.empty() && needs.shared_rows.empty() && !needs.is_volatile;

  for (size_t i = 0; i < rel.inputs().size(); ++i) {
    spool_fixed_parts(execution, rel.inputs()[i], (is_repeated && !is_fixed) || (rel.is<Recursion>() && i == 1));
  }
  if (is_fixed) execution.fixed_parts.emplace(rel, std::make_shared<Spool>(execution, rel, rel.columns().list()));
}

}  // namespace

// A source's reads run in the order that they are asked for, and those of subqueries are held in memory anyway.
StreamPtr Execution::start(const Plan& plan, const ColumnList& wanted) {
  for (const SubqueryPlan& each : plan.subqueries) subquery_plans.emplace(each.subquery, each.rel);
  for (const SubqueryPlan& each : plan.subqueries) spool_fixed_parts(*this, each.rel, true);
  spool_fixed_parts(*this, plan.rel, false);
  return open(plan.rel, wanted);
}

StreamPtr Execution::open(Rel plan, const ColumnList& wanted) {
  if (auto spool = fixed_parts.find(plan); spool != fixed_parts.end()) {
    return std::make_unique<Checkpoint>(std::make_unique<SpoolStream>(spool->second, wanted), cancellation);
  }
  return std::make_unique<Checkpoint>(enumerable().open(*this, plan, wanted), cancellation);
}

StreamPtr Execution::open(const Subquery& subquery, const Batch& args, size_t row, const ColumnList& wanted) {
  set_parameters(subquery, args, row);
  return open(subquery_plans.at(&subquery), wanted);
}

void Execution::set_parameters(const Subquery& subquery, const Batch& args, size_t row) {
  for (size_t i = 0; ColumnId parameter : subquery.parameters)
    parameters.insert_or_assign(parameter, Value(columns[parameter].type, args.columns[i++], row));
}

std::vector<TypeId> Execution::types_of(const ColumnList& list) const {
  return map_to_vector(list, [&](ColumnId column) { return columns[column].type.id; });
}

size_t position_of(ColumnId column, const ColumnList& layout) {
  size_t position = std::ranges::find(layout, column) - layout.begin();
  assert(position < layout.size());
  return position;
}

ColumnPicker::ColumnPicker(const ColumnList& layout, const ColumnList& wanted)
    : positions_(map_to_vector(wanted, [&](ColumnId column) { return position_of(column, layout); })) {}

Batch ColumnPicker::operator()(const Batch& batch) const {
  return {batch.rows, map_to_vector(positions_, [&](size_t position) { return batch.columns[position]; })};
}

}  // namespace tufa
