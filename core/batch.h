#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/vector.h"

namespace tufa {

inline constexpr size_t max_batch_rows = 2048;

/// Which elements of a vector make up the rows of a column. It is cheap to copy.
class Selection {
 public:
  Selection() = default;
  explicit Selection(std::vector<uint32_t> indices);

  static Selection range(size_t first, size_t count);
  /// Element 0, `count` times: how a constant stands for a column.
  static Selection repeated(size_t count);

  size_t size() const { return indices_.size(); }
  bool empty() const { return indices_.empty(); }
  uint32_t operator[](size_t row) const { return indices_[row]; }
  std::span<const uint32_t> indices() const { return indices_; }
  bool is_repeated() const;

  /// The elements that `rows` of this selection stand for.
  Selection select(const Selection& rows) const;

 private:
  std::span<const uint32_t> indices_;
  std::shared_ptr<const std::vector<uint32_t>> owner_;
};

/// Up to `max_batch_rows` values. Filters and joins make new selections over the same vector, and copy no values.
struct Column {
  Column(VectorPtr vector, Selection selection) : vector(std::move(vector)), selection(std::move(selection)) {}
  explicit Column(Vector values);

  static Column nulls(TypeId type, size_t count);

  size_t size() const { return selection.size(); }
  bool is_null(size_t row) const { return vector->is_null(selection[row]); }
  Column select(const Selection& rows) const { return {vector, selection.select(rows)}; }

  VectorPtr vector;
  Selection selection;
};

/// Typed access to a column, for use inside a loop.
template <class T>
class Reader {
 public:
  explicit Reader(const Column& column) : array_(column.vector->array<T>()), indices_(column.selection.indices()) {}
  decltype(auto) operator[](size_t row) const { return element<T>(array_, indices_[row]); }

 private:
  const Array<T>& array_;
  std::span<const uint32_t> indices_;
};

struct Batch {
  /// Takes vectors that each hold `rows` values.
  static Batch of(std::vector<Vector> vectors, size_t rows);

  Batch select(const Selection& selected) const;
  Batch slice(size_t first, size_t count) const { return select(Selection::range(first, count)); }
  /// A copy whose vectors hold just its rows, in order. One that is so already is shared.
  Batch compacted() const;
  /// Counts whole vectors, since the batch keeps them alive.
  size_t heap_bytes() const;

  size_t rows = 0;
  std::vector<Column> columns;
};

/// Batches, pulled one at a time. Destroying a stream stops the work behind it.
class Stream {
 public:
  virtual ~Stream() = default;
  /// Never an empty batch. Nothing at the end, after which it is not called again.
  virtual std::optional<Batch> next() = 0;
  /// A twin for another thread, or null. Each row that is still to come then comes out of just one of them, in no
  /// order. The twin must be destroyed first.
  virtual std::unique_ptr<Stream> fork() { return nullptr; }
};

using StreamPtr = std::unique_ptr<Stream>;

}  // namespace tufa
