#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "core/native.h"

namespace tufa {

/// Strings back to back in one buffer.
class StringArray {
 public:
  using value_type = Text;

  Text operator[](size_t i) const { return {bytes_.data() + offsets_[i], offsets_[i + 1] - offsets_[i]}; }
  void push_back(Text text) {
    bytes_.append(text);
    offsets_.push_back(bytes_.size());
  }
  void append(const StringArray& from, std::span<const uint32_t> indices);
  void reserve(size_t count) { offsets_.reserve(count + 1); }
  size_t size() const { return offsets_.size() - 1; }
  size_t text_bytes() const { return bytes_.size(); }
  size_t heap_bytes() const { return offsets_.capacity() * sizeof(size_t) + bytes_.capacity(); }

 private:
  std::vector<size_t> offsets_{0};
  std::string bytes_;
};

template <class T>
using Array = std::conditional_t<std::same_as<Stored<T>, Text>, StringArray, std::vector<Stored<T>>>;

/// Element `i` as a `T`, by reference where that is what the array holds.
template <class T>
decltype(auto) element(const Array<T>& array, size_t i) {
  if constexpr (std::same_as<T, Stored<T>>) {
    return array[i];
  } else {
    return static_cast<T>(array[i]);
  }
}

/// A flat run of values of one type. It grows by appending, and is const once it is shared.
class Vector {
 public:
  explicit Vector(TypeId type, size_t capacity = 0);

  TypeId type() const { return type_; }
  size_t size() const;
  size_t heap_bytes() const;
  /// The part that does not follow from the number of values. It is quick enough to ask for at each row.
  size_t varying_bytes() const {
    const auto* strings = std::get_if<StringArray>(&array_);
    return strings != nullptr ? strings->text_bytes() : indirect_bytes_;
  }

  bool has_nulls() const { return !null_bits_.empty(); }
  bool is_null(size_t i) const { return i / 64 < null_bits_.size() && (null_bits_[i / 64] >> (i % 64) & 1) != 0; }

  template <class T>
  const Array<T>& array() const {
    return std::get<Array<T>>(array_);
  }
  template <class T>
  decltype(auto) get(size_t i) const {
    return element<T>(array<T>(), i);
  }

  template <class T>
  void append(const T& value) {
    if constexpr (std::same_as<T, Numeric>) indirect_bytes_ += value.heap_bytes();
    std::get<Array<T>>(array_).push_back(static_cast<Stored<T>>(value));
  }
  /// For a type of fixed size. Appends `make(i)` for each `i` below `count`, or NULL where `is_missing(i)`.
  template <class T, class IsMissing, class Make>
  void append_each(size_t count, IsMissing is_missing, Make make) {
    Array<T>& array = std::get<Array<T>>(array_);
    const size_t first = array.size();
    array.resize(first + count);
    Stored<T>* const out = array.data() + first;
    for (size_t i = 0; i < count; ++i) {
      if (is_missing(i)) {
        mark_null(first + i);
        continue;
      }
      out[i] = static_cast<Stored<T>>(make(i));
      if constexpr (std::same_as<T, Numeric>) {
        if (const size_t bytes = out[i].heap_bytes(); bytes > 0) indirect_bytes_ += bytes;
      }
    }
  }
  void append_null();
  /// Copies the given elements of another vector of the same type.
  void append(const Vector& from, std::span<const uint32_t> indices);

 private:
  void mark_null(size_t i);

  TypeId type_;
  std::variant<Array<bool>, Array<int16_t>, Array<int32_t>, Array<int64_t>, Array<Numeric>, Array<float>, Array<double>,
               Array<Text>, Array<Interval>>
      array_;
  std::vector<uint64_t> null_bits_;  // Ends with the last NULL, so values that are not NULL cost nothing here.
  size_t indirect_bytes_ = 0;
};

using VectorPtr = std::shared_ptr<const Vector>;

}  // namespace tufa
