#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace tufa::files {

/// Finds each place in a text that has one of four bytes. It looks at 64 at a time, also past the text's end.
class Marks {
 public:
  using Wanted = std::array<char, 4>;

  Marks(std::string_view text, Wanted wanted) : block_(text.data()), end_(block_ + text.size()), wanted_(wanted) {
    load();
  }

  /// Null after the last.
  const char* next() {
    while (found_ == 0) {
      if (end_ - block_ <= block_bytes) return nullptr;
      block_ += block_bytes;
      load();
    }
    const char* mark = block_ + std::countr_zero(found_);
    found_ &= found_ - 1;
    return mark;
  }

  /// Passes over those before `place`.
  const char* next_from(const char* place) {
    if (place >= end_) return nullptr;
    if (place - block_ < block_bytes) {
      found_ &= ~uint64_t{0} << (place - block_);
    } else {
      block_ = place;
      load();
    }
    return next();
  }

 private:
  static constexpr int block_bytes = 64;

  void load() {
    uint64_t found = 0;
#ifdef __SSE2__
    // NOLINTBEGIN(portability-simd-intrinsics)
#pragma GCC unroll 4
    for (int i = 0; i < block_bytes; i += sizeof(__m128i)) {
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(block_ + i));
      auto equal = [&](size_t which) { return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted_[which])); };
      const __m128i any = _mm_or_si128(_mm_or_si128(equal(0), equal(1)), _mm_or_si128(equal(2), equal(3)));
      found |= static_cast<uint64_t>(_mm_movemask_epi8(any)) << i;
    }
    // NOLINTEND(portability-simd-intrinsics)
#else
    for (int i = 0; i < block_bytes; ++i) {
      for (const char wanted : wanted_) found |= static_cast<uint64_t>(block_[i] == wanted) << i;
    }
#endif
    found_ = end_ - block_ < block_bytes ? found & ((uint64_t{1} << (end_ - block_)) - 1) : found;
  }

  const char* block_;
  const char* end_;
  Wanted wanted_;
  uint64_t found_ = 0;
};

}  // namespace tufa::files
