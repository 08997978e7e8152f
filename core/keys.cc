#include "core/keys.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>
#include "core/datum.h"

namespace tufa {
namespace {

constexpr uint64_t null_hash = 0x9e3779b97f4a7c15;
constexpr uint64_t sign_bit = uint64_t{1} << 63;

/// One bit pattern for all NaNs, and one for both zeros.
uint64_t canonical_bits(double value) {
  return std::bit_cast<uint64_t>(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0);
}

template <class T>
Text significant_bytes(const T& value) {
  return std::same_as<T, PaddedText> ? trim_padding(value) : Text(value);
}

template <class T>
uint64_t hash_value(const T& value) {
  if constexpr (std::floating_point<T>) {
    return canonical_bits(value);
  } else if constexpr (Nested<T>) {
    return hash_nested(value);
  } else if constexpr (std::same_as<Stored<T>, Text>) {
    return std::hash<Text>{}(significant_bytes(value));
  } else if constexpr (std::same_as<T, Numeric>) {
    return value.hash();
  } else if constexpr (std::same_as<T, Interval>) {
    return static_cast<uint64_t>(value.span());
  } else {
    return static_cast<uint64_t>(value);
  }
}

uint64_t unsigned_order(int64_t value) { return static_cast<uint64_t>(value) ^ sign_bit; }

template <class T>
uint64_t order_prefix(const T& value) {
  if constexpr (std::floating_point<T>) {
    uint64_t bits = canonical_bits(value);
    return (bits & sign_bit) != 0 ? ~bits : bits | sign_bit;
  } else if constexpr (Nested<T>) {
    return 0;
  } else if constexpr (std::same_as<Stored<T>, Text>) {
    Text bytes = significant_bytes(value);
    uint64_t prefix = 0;
    for (size_t i = 0; i < sizeof prefix; ++i) prefix = prefix << 8 | (i < bytes.size() ? uint8_t(bytes[i]) : 0);
    return prefix;
  } else if constexpr (std::same_as<T, Numeric>) {
    std::optional<int64_t> scaled = value.to_int64() ? (value * Numeric(10'000)).to_int64() : std::nullopt;
    return scaled ? unsigned_order(*scaled) : value.sign() < 0 ? 0 : std::numeric_limits<uint64_t>::max();
  } else if constexpr (std::same_as<T, Interval>) {
    return unsigned_order(static_cast<int64_t>(value.span() >> 16));
  } else {
    return unsigned_order(static_cast<int64_t>(value));
  }
}

}  // namespace

uint64_t hash_datum(const Datum& datum) {
  if (datum.is_null) return null_hash;
  return with_native_type(datum.type, [&]<class T>(const T&) { return hash_value<T>(datum.as<T>()); });
}

void hash_column(const Column& column, std::span<uint64_t> hashes) {
  with_native_type(column.vector->type(), [&]<class T>(const T&) {
    Reader<T> values(column);
    bool has_nulls = column.vector->has_nulls();
    for (size_t row = 0; row < hashes.size(); ++row) {
      hashes[row] = mix_hash(hashes[row], has_nulls && column.is_null(row) ? null_hash : hash_value<T>(values[row]));
    }
  });
}

void mark_differences(const Column& column, const Vector& stored, std::span<const uint32_t> rows,
                      std::span<const uint32_t> candidates, std::span<uint8_t> differs) {
  with_native_type(stored.type(), [&]<class T>(const T&) {
    Reader<T> values(column);
    const Array<T>& array = stored.array<T>();
    bool has_nulls = column.vector->has_nulls() || stored.has_nulls();
    for (uint32_t row : rows) {
      // A NULL holds the type's default value, so two of them compare equal.
      bool one_is_null = has_nulls && column.is_null(row) != stored.is_null(candidates[row]);
      if (one_is_null || !sql_equal<T>(values[row], element<T>(array, candidates[row]))) differs[row] = 1;
    }
  });
}

Comparer comparer(TypeId type) {
  return with_native_type(type, []<class T>(const T&) -> Comparer {
    return
        [](const Vector& a, size_t i, const Vector& b, size_t j) { return sql_compare<T>(a.get<T>(i), b.get<T>(j)); };
  });
}

std::vector<uint64_t> order_prefixes(const Vector& vector) {
  std::vector<uint64_t> prefixes(vector.size());
  with_native_type(vector.type(), [&]<class T>(const T&) {
    const Array<T>& array = vector.array<T>();
    for (size_t i = 0; i < prefixes.size(); ++i) prefixes[i] = order_prefix<T>(element<T>(array, i));
  });
  return prefixes;
}

}  // namespace tufa
