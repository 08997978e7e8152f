#pragma once

#include <cmath>
#include <concepts>
#include <limits>

#include "core/error.h"
#include "core/native.h"

// Arithmetic that raises PostgreSQL's errors where the machine would wrap or saturate.

namespace tufa {

template <class T>
[[noreturn]] void throw_out_of_range() {
  throw_out_of_range(info(type_of<T>).sql_name);
}

template <std::floating_point T>
T checked_float(T result, bool may_be_infinite, bool may_be_zero = true) {
  bool overflow = std::isinf(result) && !may_be_infinite;
  if (overflow || (result == 0 && !may_be_zero)) [[unlikely]] {
    throw SqlError(sqlstate::numeric_out_of_range, "value out of range: {}", overflow ? "overflow" : "underflow");
  }
  return result;
}

template <std::integral To, std::integral From>
To checked_narrow(From value) {
  if (!std::in_range<To>(value)) [[unlikely]]
    throw_out_of_range<To>();
  return static_cast<To>(value);
}

template <std::integral T>
T checked_add(T a, T b) {
  T sum{};
  if (__builtin_add_overflow(a, b, &sum)) [[unlikely]]
    throw_out_of_range<T>();
  return sum;
}

template <std::floating_point T>
T checked_add(T a, T b) {
  return checked_float(a + b, std::isinf(a) || std::isinf(b));
}

inline Numeric checked_add(const Numeric& a, const Numeric& b) { return a + b; }
inline Interval checked_add(Interval a, Interval b) { return add(a, b); }

}  // namespace tufa
