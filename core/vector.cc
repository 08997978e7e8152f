#include "core/vector.h"

namespace tufa {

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

void Vector::append_null() {
  size_t i = size();
  if (null_bits_.size() <= i / 64) null_bits_.resize(i / 64 + 1);
  null_bits_[i / 64] |= uint64_t{1} << (i % 64);
  std::visit([](auto& array) { array.push_back({}); }, array_);
}

void Vector::append(const Vector& from, std::span<const uint32_t> indices) {
  auto copy = [&]<class A>(A& array) {
    const A& source = std::get<A>(from.array_);
    for (uint32_t i : indices) {
      if (from.is_null(i)) {
        append_null();
        continue;
      }
      array.push_back(source[i]);
      if constexpr (std::same_as<A, Array<Numeric>>) indirect_bytes_ += source[i].heap_bytes();
    }
  };
  std::visit(copy, array_);
}

}  // namespace tufa
