#include "core/vector.h"

#include <cstring>

namespace tufa {

void StringArray::append(const StringArray& from, std::span<const uint32_t> indices) {
  const size_t first = size();
  offsets_.resize(offsets_.size() + indices.size());
  for (size_t i = 0; i < indices.size(); ++i) offsets_[first + i + 1] = offsets_[first + i] + from[indices[i]].size();
  bytes_.resize(offsets_.back());
  for (size_t i = 0, end = 1; i < indices.size(); i = end++) {
    while (end < indices.size() && indices[end] == indices[end - 1] + 1) ++end;  // Neighbours go in one copy.
    std::memcpy(bytes_.data() + offsets_[first + i], from[indices[i]].data(),
                offsets_[first + end] - offsets_[first + i]);
  }
}

Vector::Vector(TypeId type, size_t capacity) : type_(type) {
  with_native_type(type, [&]<class T>(const T&) { array_.emplace<Array<T>>().reserve(capacity); });
}

size_t Vector::size() const {
  return std::visit([](const auto& array) { return array.size(); }, array_);
}

size_t Vector::heap_bytes() const {
  auto array_bytes = []<class A>(const A& array) {
    if constexpr (std::same_as<A, StringArray>) {
      return array.heap_bytes();
    } else {
      return array.capacity() * sizeof(typename A::value_type);
    }
  };
  return std::visit(array_bytes, array_) + null_bits_.capacity() * sizeof(uint64_t) + indirect_bytes_;
}

void Vector::mark_null(size_t i) {
  if (null_bits_.size() <= i / 64) null_bits_.resize(i / 64 + 1);
  null_bits_[i / 64] |= uint64_t{1} << (i % 64);
}

void Vector::append_null() {
  mark_null(size());
  std::visit([](auto& array) { array.push_back({}); }, array_);
}

// A NULL holds its type's default value, which is copied like any other.
void Vector::append(const Vector& from, std::span<const uint32_t> indices) {
  for (size_t i = 0, first = size(); from.has_nulls() && i < indices.size(); ++i) {
    if (from.is_null(indices[i])) mark_null(first + i);
  }
  with_native_type(type_, [&]<class T>(const T&) {
    const Array<T>& source = from.array<T>();
    if constexpr (std::same_as<Stored<T>, Text>) {
      std::get<StringArray>(array_).append(source, indices);
    } else {
      append_each<T>(
          indices.size(), [](size_t) { return false; }, [&](size_t i) { return source[indices[i]]; });
    }
  });
}

}  // namespace tufa
