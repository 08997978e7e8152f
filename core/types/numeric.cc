#include "core/types/numeric.h"

#include <gmpxx.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <charconv>
#include <limits>

#include "core/error.h"
#include "core/types/text.h"

namespace tufa {
namespace {

constexpr int max_small_digits = 18;
constexpr auto small_powers = [] {
  std::array<int64_t, max_small_digits + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

mpz_class power_of_ten(int exponent) {
  mpz_class power;
  mpz_ui_pow_ui(power.get_mpz_t(), 10, exponent);
  return power;
}

template <class Integer>
Integer absolute(const Integer& value) {
  return value < 0 ? Integer(-value) : value;
}

template <class Integer>
Integer divide(const Integer& dividend, const Integer& divisor, Numeric::Rounding rounding) {
  using enum Numeric::Rounding;
  Integer quotient = dividend / divisor;
  Integer remainder = dividend - quotient * divisor;
  if (remainder == 0) return quotient;
  bool negative = (dividend < 0) != (divisor < 0);
  bool away_from_zero =
      rounding == nearest ? absolute(remainder) * 2 >= absolute(divisor) : rounding == (negative ? down : up);
  if (away_from_zero) quotient += negative ? -1 : 1;
  return quotient;
}

void append_small(std::string& out, int64_t coefficient, int scale) {
  std::array<char, max_small_digits + 4> text{};
  char* first = text.end();
  auto rest = static_cast<uint64_t>(absolute(Int128{coefficient}));
  for (int place = -scale; rest > 0 || place <= 0; ++place, rest /= 10) {
    if (place == 0 && scale > 0) *--first = '.';
    *--first = static_cast<char>('0' + rest % 10);
  }
  if (coefficient < 0) *--first = '-';
  out.append(first, text.end() - first);
}

[[noreturn]] void throw_overflow() { throw SqlError(sqlstate::numeric_out_of_range, "value overflows numeric format"); }

int floor_divide(int a, int b) { return a / b - (a % b < 0 ? 1 : 0); }

}  // namespace

struct Numeric::Big {
  mpz_class coefficient;
  std::atomic<int64_t> references{1};
};

/// Moves values between their inline and their GMP form.
struct BigArithmetic {
  static mpz_class coefficient(const Numeric& value) {
    return value.kind_ == Numeric::Kind::big ? value.big()->coefficient : mpz_class(value.bits_);
  }

  static mpz_class at_scale(const Numeric& value, int scale) {
    return coefficient(value) * power_of_ten(scale - value.scale_);
  }

  /// The coefficient at a larger scale, where 128 bits hold it with room for one addition.
  static std::optional<Int128> narrow_at_scale(const Numeric& value, int scale) {
    if (value.kind_ != Numeric::Kind::small || scale - value.scale_ > max_small_digits) return std::nullopt;
    return Int128{value.bits_} * small_powers[scale - value.scale_];
  }

  static Numeric make(mpz_class coefficient, int scale, bool is_bounded = true) {
    if (coefficient.fits_slong_p()) return Numeric(coefficient.get_si(), scale);
    bool may_overflow =
        is_bounded && std::cmp_greater(mpz_sizeinbase(coefficient.get_mpz_t(), 10), Numeric::max_magnitude + scale);
    Numeric result(std::bit_cast<int64_t>(new Numeric::Big{std::move(coefficient)}), scale);
    result.kind_ = Numeric::Kind::big;
    if (may_overflow && result.magnitude() > Numeric::max_magnitude) throw_overflow();
    return result;
  }

  // Apart, so that what calls it stays small enough to be inlined.
  [[gnu::noinline]] static Numeric make_wide(Int128 coefficient, int scale) {
    const mpz_class high(static_cast<int64_t>(coefficient >> 64));
    return make((high << 64) + static_cast<uint64_t>(coefficient), scale);
  }

  static std::string digits(const Numeric& value) {
    if (value.kind_ == Numeric::Kind::big) return absolute(value.big()->coefficient).get_str();
    return std::to_string(static_cast<uint64_t>(absolute(Int128{value.bits_})));
  }

  struct LeadingGroup {
    int weight = 0;
    int value = 0;
  };

  /// PostgreSQL stores digits in groups of four, and a quotient's scale depends on the first group.
  static LeadingGroup leading_group(const Numeric& value) {
    if (value.is_zero()) return {};
    std::string text = digits(value);
    int exponent = static_cast<int>(text.size()) - 1 - value.scale_;
    int weight = floor_divide(exponent, 4);
    text.resize(exponent - weight * 4 + 1, '0');
    return {weight, std::stoi(text)};
  }

  /// At least 16 significant digits, and no fewer decimals than either operand.
  static int quotient_scale(const Numeric& a, const Numeric& b) {
    LeadingGroup top = leading_group(a);
    LeadingGroup bottom = leading_group(b);
    int weight = top.weight - bottom.weight - (top.value <= bottom.value ? 1 : 0);
    return std::min(std::max({16 - weight * 4, a.scale_, b.scale_, 0}), 1000);
  }
};

Numeric::Big* Numeric::big() const { return std::bit_cast<Big*>(bits_); }
size_t Numeric::big_bytes() const { return sizeof(Big) + mpz_size(big()->coefficient.get_mpz_t()) * sizeof(mp_limb_t); }
void Numeric::retain() const { big()->references.fetch_add(1, std::memory_order_relaxed); }
void Numeric::release() const {
  if (big()->references.fetch_sub(1, std::memory_order_acq_rel) == 1) delete big();
}

Numeric Numeric::from_int128(Int128 coefficient, int scale) {
  const auto narrow = static_cast<int64_t>(coefficient);
  return coefficient == narrow ? Numeric(narrow, scale) : BigArithmetic::make_wide(coefficient, scale);
}

Numeric Numeric::from_digit_groups(std::span<const uint16_t> groups, int weight, bool negative, int scale) {
  int shift = scale + 4 * (weight + 1 - static_cast<int>(groups.size()));
  if (groups.size() <= 4 && std::abs(shift) <= max_small_digits) {
    int64_t digits = 0;
    for (uint16_t group : groups) digits = digits * 10000 + group;
    if (negative) digits = -digits;
    return shift < 0 ? Numeric(digits / small_powers[-shift], scale)
                     : from_int128(Int128{digits} * small_powers[shift], scale);
  }
  mpz_class digits;
  for (uint16_t group : groups) digits = digits * 10000 + group;
  if (negative) digits = -digits;
  if (shift < 0) return BigArithmetic::make(digits / power_of_ten(-shift), scale);
  return BigArithmetic::make(digits * power_of_ten(shift), scale);
}

Numeric Numeric::parse(std::string_view text) {
  std::string_view rest = trim_space(text);
  if (equals_ignoring_case(rest, "nan")) return nan();
  bool negative = rest.starts_with('-');
  if (negative || rest.starts_with('+')) rest.remove_prefix(1);

  size_t end = 0;
  int64_t digit_count = 0;
  int64_t decimals = 0;
  bool after_point = false;
  uint64_t small = 0;
  for (; end < rest.size() && (is_digit(rest[end]) || (rest[end] == '.' && !after_point)); ++end) {
    if (rest[end] == '.') {
      after_point = true;
      continue;
    }
    small = small * 10 + (rest[end] - '0');
    ++digit_count;
    if (after_point) ++decimals;
  }
  if (digit_count == 0) {
    if (equals_ignoring_case(rest, "infinity") || equals_ignoring_case(rest, "inf")) return infinity(negative ? -1 : 1);
    throw invalid_input("numeric", text);
  }
  if (end < rest.size()) {
    std::string_view written = rest.substr(end + 1);
    if (written.starts_with('+') && !written.starts_with("+-")) written.remove_prefix(1);
    int32_t exponent = 0;
    auto [stop, error] = std::from_chars(written.begin(), written.end(), exponent);
    if ((rest[end] != 'e' && rest[end] != 'E') || written.empty() || stop != written.end()) {
      throw invalid_input("numeric", text);
    }
    if (error != std::errc{}) throw_overflow();
    decimals -= exponent;
  }
  if (decimals > max_scale) throw_overflow();
  if (digit_count <= max_small_digits && decimals >= 0) {
    return Numeric(static_cast<int64_t>(small) * (negative ? -1 : 1), static_cast<int>(decimals));
  }

  std::string digits(rest.substr(0, end));
  std::erase(digits, '.');
  mpz_class coefficient(digits, 10);
  if (negative) coefficient = -coefficient;
  if (decimals >= 0) return BigArithmetic::make(std::move(coefficient), static_cast<int>(decimals));
  if (coefficient == 0) return {};
  if (-decimals > max_magnitude) throw_overflow();
  return BigArithmetic::make(coefficient * power_of_ten(static_cast<int>(-decimals)), 0);
}

int Numeric::sign() const {
  if (kind_ == Kind::small) return bits_ < 0 ? -1 : static_cast<int>(bits_ > 0);
  if (kind_ == Kind::big) return sgn(big()->coefficient);
  return kind_ == Kind::minus_infinity ? -1 : 1;
}

int Numeric::magnitude() const { return static_cast<int>(BigArithmetic::digits(*this).size()) - scale_; }

Numeric Numeric::rounded(int scale, Rounding rounding) const {
  if (!is_finite() || scale == scale_) return *this;
  scale = std::clamp(scale, -max_magnitude - 1, max_scale);
  if (scale >= scale_) {
    if (auto narrow = BigArithmetic::narrow_at_scale(*this, scale)) return from_int128(*narrow, scale);
    return BigArithmetic::make(BigArithmetic::at_scale(*this, scale), scale);
  }
  int dropped = scale_ - scale;
  if (kind_ == Kind::small && scale >= 0 && dropped <= max_small_digits) {
    return Numeric(divide(bits_, small_powers[dropped], rounding), scale);
  }
  mpz_class kept = divide(BigArithmetic::coefficient(*this), power_of_ten(dropped), rounding);
  return scale >= 0 ? BigArithmetic::make(kept, scale) : BigArithmetic::make(kept * power_of_ten(-scale), 0);
}

Numeric Numeric::trimmed() const {
  if (!is_finite() || is_zero()) return rounded(0);
  std::string digits = BigArithmetic::digits(*this);
  return rounded(std::max(0, scale_ - static_cast<int>(digits.size() - 1 - digits.find_last_not_of('0'))));
}

Numeric Numeric::fitted(int precision, int scale) const {
  if (is_nan()) return *this;
  Numeric result = rounded(scale);
  if (is_finite() && (result.is_zero() || result.magnitude() <= precision - scale)) return result;
  std::string limit = precision == scale ? "1" : fmt::format("10^{}", precision - scale);
  throw SqlError(sqlstate::numeric_out_of_range, "numeric field overflow")
      .with_detail(fmt::format(
          "A field with precision {}, scale {} {}.", precision, scale,
          is_finite() ? "must round to an absolute value less than " + limit : "cannot hold an infinite value"));
}

std::optional<int64_t> Numeric::to_int64() const {
  Numeric whole = rounded(0);
  return whole.kind_ == Kind::small ? std::optional(whole.bits_) : std::nullopt;
}

void Numeric::append_to(std::string& out) const {
  if (!is_finite()) {
    out += is_nan() ? "NaN" : sign() < 0 ? "-Infinity" : "Infinity";
    return;
  }
  if (kind_ == Kind::small && scale_ <= max_small_digits) return append_small(out, bits_, scale_);
  if (sign() < 0) out += '-';
  std::string digits = BigArithmetic::digits(*this);
  size_t decimals = scale_;
  if (digits.size() <= decimals) digits.insert(0, decimals + 1 - digits.size(), '0');
  out.append(digits, 0, digits.size() - decimals);
  if (decimals > 0) out.append(1, '.').append(digits, digits.size() - decimals);
}

std::string Numeric::to_string() const {
  std::string text;
  append_to(text);
  return text;
}

uint64_t Numeric::hash() const {
  if (!is_finite()) return static_cast<uint64_t>(kind_);
  auto without_trailing_zeros = [this](auto coefficient) {
    for (int scale = scale_; scale > 0 && coefficient % 10 == 0; --scale) coefficient /= 10;
    return coefficient;
  };
  if (kind_ == Kind::small) return without_trailing_zeros(bits_);
  return without_trailing_zeros(big()->coefficient).get_si();
}

Numeric Numeric::operator-() const {
  if (kind_ == Kind::small) return from_int128(-Int128{bits_}, scale_);
  if (kind_ == Kind::big) return BigArithmetic::make(-big()->coefficient, scale_);
  return is_nan() ? nan() : infinity(-sign());
}

Numeric Numeric::add(const Numeric& a, const Numeric& b) {
  if (a.is_nan() || b.is_nan()) return nan();
  if (!a.is_finite()) return b.is_finite() || a.kind_ == b.kind_ ? a : nan();
  if (!b.is_finite()) return b;
  int scale = std::max(a.scale_, b.scale_);
  auto x = BigArithmetic::narrow_at_scale(a, scale);
  auto y = BigArithmetic::narrow_at_scale(b, scale);
  if (x && y) return from_int128(*x + *y, scale);
  return BigArithmetic::make(BigArithmetic::at_scale(a, scale) + BigArithmetic::at_scale(b, scale), scale);
}

Numeric Numeric::subtract(const Numeric& a, const Numeric& b) {
  const int scale = std::max(a.scale_, b.scale_);
  const auto x = BigArithmetic::narrow_at_scale(a, scale);
  const auto y = BigArithmetic::narrow_at_scale(b, scale);
  return x && y ? from_int128(*x - *y, scale) : add(a, -b);
}

Numeric Numeric::multiply(const Numeric& a, const Numeric& b) {
  if (a.is_nan() || b.is_nan()) return nan();
  if (!a.is_finite() || !b.is_finite()) return a.is_zero() || b.is_zero() ? nan() : infinity(a.sign() * b.sign());
  int scale = a.scale_ + b.scale_;
  Numeric product = BigArithmetic::make(BigArithmetic::coefficient(a) * BigArithmetic::coefficient(b), scale);
  return product.rounded(std::min(scale, max_scale));
}

Numeric Numeric::unbounded_sum(const Numeric& a, const Numeric& b, const Numeric& c) {
  const int scale = std::max(a.scale_, b.scale_ + c.scale_);
  if (!a.is_finite() || !b.is_finite() || !c.is_finite() || (a.both_small(b) && a.both_small(c) && scale <= max_scale))
    return a + b * c;
  return BigArithmetic::make(
      BigArithmetic::at_scale(a, scale) + BigArithmetic::at_scale(b, scale - c.scale_) * BigArithmetic::coefficient(c),
      scale, false);
}

Numeric operator/(const Numeric& a, const Numeric& b) {
  if (a.is_nan() || b.is_nan()) return Numeric::nan();
  if (b.is_zero()) throw_division_by_zero();
  if (!a.is_finite()) return b.is_finite() ? Numeric::infinity(a.sign() * b.sign()) : Numeric::nan();
  if (!b.is_finite()) return {};
  int scale = BigArithmetic::quotient_scale(a, b);
  int common = std::max(a.scale_, scale + b.scale_);
  mpz_class dividend = BigArithmetic::at_scale(a, common);
  mpz_class divisor = BigArithmetic::at_scale(b, common - scale);
  return BigArithmetic::make(divide(dividend, divisor, Numeric::Rounding::nearest), scale);
}

Numeric operator%(const Numeric& a, const Numeric& b) {
  if (a.is_nan() || b.is_nan()) return Numeric::nan();
  if (b.is_zero()) throw_division_by_zero();
  if (!a.is_finite()) return Numeric::nan();
  if (!b.is_finite()) return a;
  int scale = std::max(a.scale_, b.scale_);
  return BigArithmetic::make(BigArithmetic::at_scale(a, scale) % BigArithmetic::at_scale(b, scale), scale);
}

int Numeric::compare(const Numeric& a, const Numeric& b) {
  if (!a.is_finite() || !b.is_finite()) {
    auto rank = [](const Numeric& value) { return value.is_finite() ? 0 : value.is_nan() ? 2 : value.sign(); };
    return rank(a) - rank(b);
  }
  int scale = std::max(a.scale_, b.scale_);
  auto x = BigArithmetic::narrow_at_scale(a, scale);
  auto y = BigArithmetic::narrow_at_scale(b, scale);
  if (x && y) return *x < *y ? -1 : static_cast<int>(*x > *y);
  return cmp(BigArithmetic::at_scale(a, scale), BigArithmetic::at_scale(b, scale));
}

}  // namespace tufa
