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

template <class Word>
uint64_t load(const char* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// Most keys are short, and a call would cost more than hashing them does.
inline uint64_t hash_bytes(Text text) {
  const size_t size = text.size();
  if (size > 16) return std::hash<Text>{}(text);
  if (size >= 8) return mix_hash(mix_hash(size, load<uint64_t>(text.data())), load<uint64_t>(text.end() - 8));
  if (size >= 4) return (load<uint32_t>(text.data()) << 32 | load<uint32_t>(text.end() - 4)) + size;
  return size == 0 ? 0
                   : size << 24 | load<uint8_t>(text.data()) << 16 | load<uint8_t>(&text[size / 2]) << 8 |
                         load<uint8_t>(&text.back());
}

template <class T>
uint64_t hash_value(const T& value) {
  if constexpr (std::floating_point<T>) {
    return canonical_bits(value);
  } else if constexpr (Nested<T>) {
    return hash_nested(value);
  } else if constexpr (std::same_as<Stored<T>, Text>) {
    return hash_bytes(significant_bytes(value));
  } else if constexpr (std::same_as<T, Numeric>) {
    return value.hash();
  } else if constexpr (std::same_as<T, Interval>) {
    return static_cast<uint64_t>(value.span());
  } else {
    return static_cast<uint64_t>(value);
  }
}

uint64_t unsigned_order(int64_t value) { return static_cast<uint64_t>(value) ^ sign_bit; }

/// Seven bytes, and then how many the text has, up to eight.
uint64_t text_prefix(Text text) {
  if (text.size() >= 8) return (__builtin_bswap64(load<uint64_t>(text.data())) & ~uint64_t{0xff}) | 8;
  uint64_t prefix = text.size();
  for (size_t i = 0; i < text.size(); ++i) prefix |= load<uint8_t>(&text[i]) << (56 - 8 * i);
  return prefix;
}

uint64_t rough_prefix(const Numeric& value) {
  std::optional<int64_t> scaled = value.to_int64() ? (value * Numeric(10'000)).to_int64() : std::nullopt;
  return scaled ? unsigned_order(*scaled) : value.sign() < 0 ? 0 : std::numeric_limits<uint64_t>::max();
}

template <class T>
Ties fill_prefixes_from(const Array<T>& array, std::span<SortEntry> entries, [[maybe_unused]] size_t depth) {
  auto fill = [&](auto prefix_of) {
    for (SortEntry& entry : entries) entry.prefix = prefix_of(element<T>(array, entry.row));
  };
  bool are_exact = true;
  if constexpr (std::floating_point<T>) {
    fill([](double value) {
      const uint64_t bits = canonical_bits(value);
      return (bits & sign_bit) != 0 ? ~bits : bits | sign_bit;
    });
  } else if constexpr (Nested<T>) {
    fill([](const T&) { return 0; });
    are_exact = false;
  } else if constexpr (std::same_as<Stored<T>, Text>) {
    fill([&](const T& value) {
      Text rest = significant_bytes(value);
      rest.remove_prefix(std::min(rest.size(), 7 * depth));
      are_exact &= rest.size() <= 7;
      return text_prefix(rest);
    });
    if (!are_exact) return Ties::differ_deeper;
  } else if constexpr (std::same_as<T, Numeric>) {
    fill([&, scale = array[entries[0].row].scale()](const Numeric& value) {
      are_exact &= value.small_coefficient() && value.scale() == scale;
      return unsigned_order(value.small_coefficient().value_or(0));
    });
    if (!are_exact) fill(rough_prefix);
  } else if constexpr (std::same_as<T, Interval>) {
    fill([](Interval value) { return unsigned_order(static_cast<int64_t>(value.span() >> 16)); });
    are_exact = false;
  } else {
    fill([](T value) { return unsigned_order(static_cast<int64_t>(value)); });
  }
  return are_exact ? Ties::are_equal : Ties::say_nothing;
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

Ties fill_prefixes(const Vector& vector, std::span<SortEntry> entries, size_t depth) {
  return with_native_type(vector.type(),
                          [&]<class T>(const T&) { return fill_prefixes_from<T>(vector.array<T>(), entries, depth); });
}

}  // namespace tufa
