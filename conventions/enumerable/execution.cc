#include "conventions/enumerable/execution.h"

#include <cassert>

#include "conventions/enumerable/enumerable.h"
#include "core/lists.h"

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

}  // namespace

StreamPtr Execution::open(Rel plan, const ColumnList& wanted) {
  return std::make_unique<Checkpoint>(enumerable().open(*this, plan, wanted), cancellation);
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
