#pragma once

#include <cstring>

#include "core/batch.h"
#include "core/environment.h"

// Values one at a time, whatever their type: how arrays and records hold theirs. A vector stores an array or a record
// packed into a string that names its own types, so only the functions that look inside need to know of them.

namespace tufa {

struct Datum {
  static Datum null(TypeId type) { return {type}; }
  static Datum at(const Vector& vector, size_t index);
  static Datum at(const Column& column, size_t row) { return at(*column.vector, column.selection[row]); }

  template <class T>
  static Datum of(const T& value, TypeId type = type_of<T>) {
    if constexpr (std::same_as<T, Numeric>) {
      return {type, false, value.to_string()};
    } else if constexpr (std::same_as<Stored<T>, Text>) {
      return {type, false, std::string(value)};
    } else {
      return {type, false, std::string(reinterpret_cast<const char*>(&value), sizeof value)};
    }
  }
  template <class T>
  static Datum of(const std::optional<T>& value, TypeId type = type_of<T>) {
    return value ? of(*value, type) : null(type);
  }

  /// A string is a view of this object.
  template <class T>
  T as() const {
    if constexpr (std::same_as<T, Numeric>) {
      return Numeric::parse(bytes);
    } else if constexpr (std::same_as<Stored<T>, Text>) {
      return T(Text(bytes));
    } else {
      T value{};
      std::memcpy(&value, bytes.data(), sizeof value);
      return value;
    }
  }

  void append_to(Vector& out) const;
  /// The text form of a value that is not NULL.
  std::string to_string(const TextStyle& style) const;

  TypeId type = TypeId::unknown;
  bool is_null = true;
  std::string bytes;
};

/// NULL equals itself and comes last. Throws if the types differ.
std::weak_ordering compare_datums(const Datum& a, const Datum& b);
inline bool same_datum(const Datum& a, const Datum& b) { return compare_datums(a, b) == 0; }
uint64_t hash_datum(const Datum& datum);

struct ArrayValue {
  static constexpr size_t max_dimensions = 6;

  struct Dimension {
    int32_t length;
    int32_t lower = 1;

    int64_t upper() const { return int64_t{lower} + length - 1; }
    bool operator==(const Dimension&) const = default;
  };

  /// With one dimension.
  static ArrayValue of(TypeId element, std::vector<Datum> items, int32_t lower = 1);
  /// The arrays, which must be alike, as the slices of one with a dimension more.
  static ArrayValue stack(TypeId element, std::span<const ArrayValue> slices);
  static ArrayValue unpack(Text packed);
  /// Throws if it has too many dimensions, or bounds that are out of range.
  std::string pack() const;

  TypeId element = TypeId::unknown;
  std::vector<Dimension> dimensions;  // None if it is empty.
  std::vector<Datum> items;           // The last subscript varies fastest.
};

struct Record {
  struct Field {
    std::string name;
    Datum value;
  };

  static Record unpack(Text packed);
  std::string pack() const;

  std::vector<Field> fields;
};

}  // namespace tufa
