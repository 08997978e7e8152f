#include "conventions/enumerable/dense_keys.h"

#include <algorithm>

namespace tufa {
namespace {

template <class Visit>
void with_integers(const Vector& vector, Visit visit) {
  with_native_type(vector.type(), [&]<class T>(const T&) {
    if constexpr (std::signed_integral<Stored<T>>) visit(vector.array<T>().data());
  });
}

}  // namespace

bool DenseKeys::takes(TypeId type) {
  return with_native_type(type, []<class T>(const T&) { return std::signed_integral<Stored<T>>; });
}

bool DenseKeys::note(const Column& column) {
  for (size_t row = 0; column.vector->has_nulls() && row < column.size(); ++row) {
    if (column.is_null(row)) return false;
  }
  with_integers(*column.vector, [&](const auto* values) {
    int64_t least = least_;
    int64_t greatest = greatest_;
    for (uint32_t index : column.selection.indices()) {
      least = std::min<int64_t>(least, values[index]);
      greatest = std::max<int64_t>(greatest, values[index]);
    }
    least_ = least;
    greatest_ = greatest;
  });
  return true;
}

bool DenseKeys::covers_range() const { return place_of(greatest_) < numbers_.size() && width() <= place_of(greatest_); }

bool DenseKeys::is_worth_it(size_t key_count) const {
  constexpr size_t most_places_for_a_key = 8;
  return width() < most_places_for_a_key * key_count;
}

// Most of the spare room goes to the end that has grown.
void DenseKeys::rebuild(const Vector& known) {
  auto room_beyond = [&](int64_t end) { return width() / (place_of(end) < numbers_.size() ? 16 : 2); };
  const uint64_t below = room_beyond(least_);
  const uint64_t above = room_beyond(greatest_);
  clear();
  origin_ = static_cast<uint64_t>(least_) - below;
  numbers_.assign(below + width() + 1 + above, absent);
  with_integers(known, [&](const auto* values) {
    for (size_t i = 0, count = known.size(); i < count; ++i) numbers_[place_of(values[i])] = i;
  });
}

std::vector<uint32_t> DenseKeys::insert(const Column& column, uint32_t next, std::vector<uint32_t>& new_rows) {
  std::vector<uint32_t> found(column.size());
  new_rows.resize(found.size());
  size_t added = 0;
  with_integers(*column.vector, [&](const auto* values) {
    for (size_t row = 0; row < found.size(); ++row) {
      uint32_t& number = numbers_[place_of(values[column.selection[row]])];
      const bool is_new = number == absent;
      found[row] = number = is_new ? next + added : number;
      new_rows[added] = row;
      added += is_new ? 1 : 0;
    }
  });
  new_rows.resize(added);
  return found;
}

std::vector<uint32_t> DenseKeys::find(const Column& column) const {
  std::vector<uint32_t> found(column.size());
  with_integers(*column.vector, [&](const auto* values) {
    for (size_t row = 0; row < found.size(); ++row) {
      const uint64_t place = place_of(values[column.selection[row]]);
      found[row] = place < numbers_.size() ? numbers_[place] : absent;
    }
  });
  for (size_t row = 0; column.vector->has_nulls() && row < found.size(); ++row) {
    if (column.is_null(row)) found[row] = absent;
  }
  return found;
}

}  // namespace tufa
