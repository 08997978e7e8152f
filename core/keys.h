#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "core/batch.h"

// Values as keys: hashed, matched and ordered by SQL's equality, a column at a time.

namespace tufa {

constexpr uint64_t mix_hash(uint64_t seed, uint64_t value) {
  Int128 product = Int128{static_cast<int64_t>((seed ^ value) + 0x243f6a8885a308d3)} * 0x5851f42d4c957f2d;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

/// Mixes each row's value into its hash.
void hash_column(const Column& column, std::span<uint64_t> hashes);

/// For each of `rows`, sets `differs[row]` if the column's value is not `stored[candidates[row]]`. NULL matches NULL.
void mark_differences(const Column& column, const Vector& stored, std::span<const uint32_t> rows,
                      std::span<const uint32_t> candidates, std::span<uint8_t> differs);

/// Orders two elements that are not NULL.
using Comparer = std::weak_ordering (*)(const Vector& a, size_t i, const Vector& b, size_t j);
Comparer comparer(TypeId type);

/// A row, and a number that stands for its value in a sort. A smaller number means a smaller value.
struct [[gnu::packed]] SortEntry {
  uint64_t prefix;
  uint32_t row;
};

/// What equal numbers say of their values.
enum class Ties : uint8_t { are_equal, differ_deeper, say_nothing };

/// Gives each entry its number. None is of a NULL, and all have tied at each lesser `depth`.
Ties fill_prefixes(const Vector& vector, std::span<SortEntry> entries, size_t depth);

}  // namespace tufa
