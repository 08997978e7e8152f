#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tufa {

__extension__ using Int128 = __int128;

/// PostgreSQL's numeric: an exact coefficient times 10^-scale, or NaN, or an infinity.
/// A coefficient that fits 64 bits is held inline, and its common operations are a few instructions.
class Numeric {
 public:
  enum class Rounding : uint8_t { nearest, toward_zero, down, up };

  Numeric() = default;
  explicit Numeric(int64_t coefficient, int scale = 0) : bits_(coefficient), scale_(scale) {}
  Numeric(const Numeric& other) : bits_(other.bits_), scale_(other.scale_), kind_(other.kind_) {
    if (kind_ == Kind::big) [[unlikely]]
      retain();
  }
  Numeric(Numeric&& other) noexcept : bits_(other.bits_), scale_(other.scale_), kind_(other.kind_) {
    other.kind_ = Kind::small;
  }
  Numeric& operator=(Numeric other) noexcept {
    std::swap(bits_, other.bits_);
    std::swap(kind_, other.kind_);
    scale_ = other.scale_;
    return *this;
  }
  ~Numeric() {
    if (kind_ == Kind::big) [[unlikely]]
      release();
  }

  static Numeric nan() { return Numeric(Kind::nan); }
  static Numeric infinity(int sign) { return Numeric(sign < 0 ? Kind::minus_infinity : Kind::infinity); }
  static Numeric from_int128(Int128 coefficient, int scale = 0);
  /// From digits in base 10,000, the first of which counts 10,000^weight.
  static Numeric from_digit_groups(std::span<const uint16_t> groups, int weight, bool negative, int scale);
  static Numeric parse(std::string_view text);

  bool is_nan() const { return kind_ == Kind::nan; }
  bool is_finite() const { return kind_ <= Kind::big; }
  bool is_zero() const { return kind_ == Kind::small && bits_ == 0; }
  int sign() const;
  int scale() const { return scale_; }
  /// Nothing unless it fits 64 bits.
  std::optional<int64_t> small_coefficient() const {
    return kind_ == Kind::small ? std::optional(bits_) : std::nullopt;
  }
  /// Digits before the point: 3 for 123.4, -1 for 0.05. Only for finite values other than zero.
  int magnitude() const;
  /// With no zeros at the end of its decimals.
  Numeric trimmed() const;
  size_t heap_bytes() const { return kind_ == Kind::big ? big_bytes() : 0; }

  /// To `scale` decimals, which may be negative. Halves round away from zero.
  Numeric rounded(int scale, Rounding rounding = Rounding::nearest) const;
  /// As a value of numeric(precision, scale), or an error if it is too large.
  Numeric fitted(int precision, int scale) const;
  /// Rounded to a whole number; nothing if that is not finite or does not fit.
  std::optional<int64_t> to_int64() const;
  void append_to(std::string& out) const;
  std::string to_string() const;
  /// The same for equal values, whatever their scales.
  uint64_t hash() const;

  friend Numeric operator+(const Numeric& a, const Numeric& b) {
    int64_t sum = 0;
    if (a.aligned_with(b) && !__builtin_add_overflow(a.bits_, b.bits_, &sum)) return Numeric(sum, a.scale_);
    return add(a, b);
  }
  friend Numeric operator-(const Numeric& a, const Numeric& b) {
    int64_t difference = 0;
    if (a.aligned_with(b) && !__builtin_sub_overflow(a.bits_, b.bits_, &difference)) {
      return Numeric(difference, a.scale_);
    }
    return subtract(a, b);
  }
  friend Numeric operator*(const Numeric& a, const Numeric& b) {
    int64_t product = 0;
    if (a.both_small(b) && a.scale_ + b.scale_ <= max_scale && !__builtin_mul_overflow(a.bits_, b.bits_, &product)) {
      return Numeric(product, a.scale_ + b.scale_);
    }
    return multiply(a, b);
  }
  /// a + b * c, with no limit on its digits. It is for the middle of a computation, not for a value.
  static Numeric unbounded_sum(const Numeric& a, const Numeric& b, const Numeric& c);
  friend Numeric operator/(const Numeric& a, const Numeric& b);
  friend Numeric operator%(const Numeric& a, const Numeric& b);
  Numeric operator-() const;
  Numeric abs() const { return sign() < 0 ? -*this : *this; }

  /// NaN equals itself and is greater than everything else.
  friend std::weak_ordering operator<=>(const Numeric& a, const Numeric& b) {
    return a.aligned_with(b) ? a.bits_ <=> b.bits_ : compare(a, b) <=> 0;
  }
  friend bool operator==(const Numeric& a, const Numeric& b) { return (a <=> b) == 0; }

 private:
  enum class Kind : uint8_t { small, big, minus_infinity, infinity, nan };
  struct Big;
  friend struct BigArithmetic;
  static constexpr int max_scale = 16383;
  static constexpr int max_magnitude = 131072;

  explicit Numeric(Kind kind) : kind_(kind) {}
  bool both_small(const Numeric& other) const { return kind_ == Kind::small && other.kind_ == Kind::small; }
  bool aligned_with(const Numeric& other) const { return both_small(other) && scale_ == other.scale_; }
  static Numeric add(const Numeric& a, const Numeric& b);
  static Numeric subtract(const Numeric& a, const Numeric& b);
  static Numeric multiply(const Numeric& a, const Numeric& b);
  static int compare(const Numeric& a, const Numeric& b);
  Big* big() const;
  size_t big_bytes() const;
  void retain() const;
  void release() const;

  int64_t bits_ = 0;  // The coefficient, or for Kind::big the address of a shared one.
  int32_t scale_ = 0;
  Kind kind_ = Kind::small;
};

}  // namespace tufa
