#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "core/batch.h"
#include "core/types/datetime_text.h"

namespace tufa {

/// One SQL value, for constants and parameters. It is a vector of one, so kernels take it as it is.
class Value {
 public:
  Value(Type type, const Column& column, size_t row);

  static Value null(Type type);
  static Value parse(Type type, std::string_view text, const Environment& environment = {});

  template <class T>
  static Value of(const T& value, Type type = type_of<T>) {
    Vector vector(type.id);
    vector.append(value);
    return {type, std::move(vector)};
  }

  Type type() const { return type_; }
  bool is_null() const { return vector_->is_null(0); }
  template <class T>
  decltype(auto) get() const {
    return vector_->get<T>(0);
  }
  /// A value of any integer type.
  int64_t integer() const;

  Column repeated(size_t rows) const { return {vector_, Selection::repeated(rows)}; }
  void append_to(Vector& out) const;
  /// The text form of a value that is not NULL.
  std::string to_string(const TextStyle& style = {}) const;

  /// SQL's order, for values of one type that are not NULL.
  std::weak_ordering compare(const Value& other) const;
  /// Identity, which is stricter than SQL's equality: 1.0 is not 1.00.
  bool operator==(const Value& other) const;
  uint64_t hash() const;

 private:
  Value(Type type, Vector vector) : type_(type), vector_(std::make_shared<const Vector>(std::move(vector))) {}

  Type type_;
  VectorPtr vector_;
};

}  // namespace tufa
