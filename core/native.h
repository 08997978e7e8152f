#pragma once

#include <cmath>
#include <compare>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/type.h"
#include "core/types/datetime.h"
#include "core/types/numeric.h"
#include "core/types/object_id.h"
#include "core/types/text.h"

// The C++ type of each SQL type: what kernels take and return, and what vectors store for it.

namespace tufa {

using Text = std::string_view;

/// A string that is not plain text. A kernel takes one that views, and may return one that owns.
template <TypeId id, class String = std::string_view>
struct TypedString : String {
  TypedString() = default;
  explicit TypedString(String bytes) : String(std::move(bytes)) {}
};
using Bytes = TypedString<TypeId::bytea>;
using PaddedText = TypedString<TypeId::bpchar>;
using Uuid = TypedString<TypeId::uuid>;             // In its canonical text form.
using Json = TypedString<TypeId::json>;             // As it was written.
using Jsonb = TypedString<TypeId::jsonb>;           // As it is printed.
using Geometry = TypedString<TypeId::geometry>;     // See geometry/wkb.h.
using PackedArray = TypedString<TypeId::anyarray>;  // See datum.h.
using PackedRecord = TypedString<TypeId::record>;
using Name = TypedString<TypeId::name>;
using InternalChar = TypedString<TypeId::internal_char>;

/// Whether the bytes of a string hold further values, by which it is compared and hashed.
template <class T>
concept Nested = std::same_as<T, Jsonb> || std::same_as<T, PackedArray> || std::same_as<T, PackedRecord>;

std::weak_ordering compare_nested(Jsonb a, Jsonb b);
std::weak_ordering compare_nested(PackedArray a, PackedArray b);
std::weak_ordering compare_nested(PackedRecord a, PackedRecord b);
uint64_t hash_nested(Jsonb value);
uint64_t hash_nested(PackedArray value);
uint64_t hash_nested(PackedRecord value);

template <TypeId type, class StoredAs>
struct NativeInfo {
  static constexpr TypeId id = type;
  using Stored = StoredAs;
};

// clang-format off
template <class T> struct Native;
template <> struct Native<bool> : NativeInfo<TypeId::boolean, uint8_t> {};
template <> struct Native<int16_t> : NativeInfo<TypeId::int2, int16_t> {};
template <> struct Native<int32_t> : NativeInfo<TypeId::int4, int32_t> {};
template <> struct Native<int64_t> : NativeInfo<TypeId::int8, int64_t> {};
template <> struct Native<Numeric> : NativeInfo<TypeId::numeric, Numeric> {};
template <> struct Native<float> : NativeInfo<TypeId::float4, float> {};
template <> struct Native<double> : NativeInfo<TypeId::float8, double> {};
template <> struct Native<Text> : NativeInfo<TypeId::text, Text> {};
template <> struct Native<std::string> : NativeInfo<TypeId::text, Text> {};
template <TypeId id, class String> struct Native<TypedString<id, String>> : NativeInfo<id, Text> {};
template <> struct Native<Date> : NativeInfo<TypeId::date, int32_t> {};
template <> struct Native<Timestamp> : NativeInfo<TypeId::timestamp, int64_t> {};
template <> struct Native<TimestampTz> : NativeInfo<TypeId::timestamptz, int64_t> {};
template <> struct Native<Interval> : NativeInfo<TypeId::interval, Interval> {};
template <> struct Native<TimeOfDay> : NativeInfo<TypeId::time, int64_t> {};
template <> struct Native<Oid> : NativeInfo<TypeId::oid, int64_t> {};
template <> struct Native<Xid> : NativeInfo<TypeId::xid, int64_t> {};
// clang-format on

template <class T>
inline constexpr TypeId type_of = Native<T>::id;
template <class T>
using Stored = typename Native<T>::Stored;
/// For a typed string.
template <class T>
using Owned = TypedString<type_of<T>, std::string>;

/// Calls `visit(T{})` with the C++ type of `type`, so that a loop is chosen once and not for each row.
template <class Visit>
decltype(auto) with_native_type(TypeId type, Visit visit) {
  switch (type) {
    case TypeId::boolean: return visit(bool{});
    case TypeId::int2: return visit(int16_t{});
    case TypeId::int4: return visit(int32_t{});
    case TypeId::int8: return visit(int64_t{});
    case TypeId::numeric: return visit(Numeric{});
    case TypeId::float4: return visit(float{});
    case TypeId::float8: return visit(double{});
    case TypeId::bpchar: return visit(PaddedText{});
    case TypeId::bytea: return visit(Bytes{});
    case TypeId::date: return visit(Date{});
    case TypeId::timestamp: return visit(Timestamp{});
    case TypeId::timestamptz: return visit(TimestampTz{});
    case TypeId::interval: return visit(Interval{});
    case TypeId::time: return visit(TimeOfDay{});
    case TypeId::uuid: return visit(Uuid{});
    case TypeId::json: return visit(Json{});
    case TypeId::jsonb: return visit(Jsonb{});
    case TypeId::geometry: return visit(Geometry{});
    case TypeId::record: return visit(PackedRecord{});
    case TypeId::oid:
    case TypeId::xid: return visit(Oid{});
    default: break;
  }
  if (is_array(as_array(type))) return visit(PackedArray{});
  return visit(Text{});
}

/// Calls `visit(T{})` for each C++ type that SQL can compare.
template <class Visit>
void for_each_comparable_type(Visit visit) {
  [&](auto... samples) { (visit(samples), ...); }(bool{}, int16_t{}, int32_t{}, int64_t{}, Numeric{}, float{}, double{},
                                                  Text{}, PaddedText{}, Bytes{}, Date{}, Timestamp{}, TimestampTz{},
                                                  Interval{}, TimeOfDay{}, Uuid{}, Jsonb{}, Geometry{}, PackedRecord{},
                                                  PackedArray{}, Oid{}, Name{}, InternalChar{});
}

/// SQL's order, which is total: NaN equals itself and comes last.
template <class T>
std::weak_ordering sql_compare(const T& a, const T& b) {
  if constexpr (std::floating_point<T>) {
    if (a < b) return std::weak_ordering::less;
    if (a > b) return std::weak_ordering::greater;
    return std::isnan(a) <=> std::isnan(b);
  } else if constexpr (std::same_as<T, PaddedText>) {
    return trim_padding(a) <=> trim_padding(b);
  } else if constexpr (Nested<T>) {
    return a.empty() || b.empty() ? a.size() <=> b.size() : compare_nested(a, b);  // A NULL's slot is empty.
  } else if constexpr (std::same_as<Stored<T>, Text>) {
    return Text(a) <=> Text(b);
  } else {
    return a <=> b;
  }
}

template <class T>
bool sql_equal(const T& a, const T& b) {
  if constexpr (std::same_as<T, Text>) {
    return a == b;  // Looks at the lengths first.
  } else {
    return sql_compare(a, b) == 0;
  }
}

}  // namespace tufa
