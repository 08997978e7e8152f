#include "core/batch.h"

#include <array>
#include <cassert>
#include <numeric>

namespace tufa {
namespace {

constexpr std::array<uint32_t, max_batch_rows> zeros{};
constexpr auto counting = [] {
  std::array<uint32_t, max_batch_rows> indices{};
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}();

}  // namespace

Selection::Selection(std::vector<uint32_t> indices)
    : owner_(std::make_shared<const std::vector<uint32_t>>(std::move(indices))) {
  assert(owner_->size() <= max_batch_rows);
  indices_ = *owner_;
}

Selection Selection::range(size_t first, size_t count) {
  if (first + count > max_batch_rows) {
    std::vector<uint32_t> indices(count);
    std::iota(indices.begin(), indices.end(), first);
    return Selection(std::move(indices));
  }
  Selection selection;
  selection.indices_ = std::span(counting).subspan(first, count);
  return selection;
}

Selection Selection::repeated(size_t count) {
  assert(count <= max_batch_rows);
  Selection selection;
  selection.indices_ = std::span(zeros).first(count);
  return selection;
}

bool Selection::is_repeated() const { return indices_.data() == zeros.data(); }

Selection Selection::select(const Selection& rows) const {
  if (indices_.data() == counting.data() && !rows.is_repeated()) return rows;
  if (is_repeated()) return repeated(rows.size());
  if (rows.indices_.data() == counting.data() && rows.size() == size()) return *this;
  std::vector<uint32_t> composed(rows.size());
  for (size_t i = 0; i < composed.size(); ++i) composed[i] = indices_[rows[i]];
  return Selection(std::move(composed));
}

Column::Column(Vector values)
    : vector(std::make_shared<const Vector>(std::move(values))), selection(Selection::range(0, vector->size())) {}

Column Column::nulls(TypeId type, size_t count) {
  auto null = std::make_shared<Vector>(type);
  null->append_null();
  return {std::move(null), Selection::repeated(count)};
}

Batch Batch::of(std::vector<Vector> vectors, size_t rows) {
  Batch batch{.rows = rows};
  batch.columns.reserve(vectors.size());
  for (Vector& vector : vectors) batch.columns.emplace_back(std::move(vector));
  return batch;
}

Batch Batch::select(const Selection& selected) const {
  Batch result{.rows = selected.size()};
  result.columns.reserve(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    // Neighbours from one table share their selection, which is then composed once.
    bool shared = i > 0 && columns[i].selection.indices().data() == columns[i - 1].selection.indices().data();
    result.columns.push_back(shared ? Column(columns[i].vector, result.columns.back().selection)
                                    : columns[i].select(selected));
  }
  return result;
}

Batch Batch::compacted() const {
  Batch copy{.rows = rows};
  for (const Column& column : columns) {
    if (column.selection.indices().data() == counting.data() && column.vector->size() == rows) {
      copy.columns.push_back(column);
      continue;
    }
    Vector values(column.vector->type(), rows);
    values.append(*column.vector, column.selection.indices());
    copy.columns.emplace_back(std::move(values));
  }
  return copy;
}

size_t Batch::heap_bytes() const {
  size_t bytes = sizeof(Batch);
  for (const Column& column : columns) bytes += sizeof(Vector) + column.vector->heap_bytes();
  return bytes;
}

}  // namespace tufa
