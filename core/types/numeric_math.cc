#include "core/types/numeric_math.h"

#include <mpfr.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include <memory>
#include "core/error.h"
#include "core/types/datetime.h"

namespace tufa {
namespace {

constexpr int significant_digits = 16;
constexpr int max_result_scale = 1000;
constexpr int guard_digits = 20;
constexpr double max_exponent = 6000;  // Of e.
constexpr int max_magnitude = 131072;

int digit_count(const Numeric& x) { return x.is_zero() ? 1 : std::max(x.magnitude(), 0) + x.scale(); }

class Real {
 public:
  Real(const Numeric& value, int digits) {
    mpfr_init2(&value_, std::lround((digits + 2 * guard_digits) * std::numbers::ln10 / std::numbers::ln2));
    mpfr_set_str(&value_, value.to_string().c_str(), 10, MPFR_RNDN);
  }
  Real(const Real&) = delete;
  Real& operator=(const Real&) = delete;
  ~Real() { mpfr_clear(&value_); }

  template <class Function, class... Others>
  Real& apply(Function function, const Others&... others) {
    function(&value_, &value_, &others.value_..., MPFR_RNDN);
    return *this;
  }

  double approximate() const { return mpfr_get_d(&value_, MPFR_RNDN); }

  // In two steps, so that an exact half that binary digits cannot hold still rounds away from zero.
  Numeric rounded(int scale) const {
    char* text = nullptr;
    mpfr_asprintf(&text, "%.*RNf", scale + guard_digits, &value_);
    const std::unique_ptr<char, void (*)(char*)> owner(text, mpfr_free_str);
    return Numeric::parse(text).rounded(scale);
  }

 private:
  std::remove_extent_t<mpfr_t> value_{};
};

int result_scale(double leading_exponent, int least) {
  return std::clamp(std::max(significant_digits - static_cast<int>(std::clamp(leading_exponent, -2e3, 2e3)), least), 0,
                    max_result_scale);
}

double rough_logarithm(const Numeric& x) { return Real(x, digit_count(x)).apply(mpfr_log).approximate(); }

/// The power of ten of the first digit of ln(x).
int logarithm_exponent(const Numeric& x) {
  const Numeric from_one = x - Numeric(1);
  if (from_one.abs() > Numeric(1, 1)) return static_cast<int>(std::log10(std::abs(rough_logarithm(x))));
  return from_one.is_zero() ? 0 : from_one.magnitude() - 1;
}

[[noreturn]] void throw_overflow() { throw SqlError(sqlstate::numeric_out_of_range, "value overflows numeric format"); }

Numeric unbounded_power(const Numeric& base, const Numeric& exponent) {
  const Numeric one(1);
  if (exponent.is_zero() || base == one || (base == -one && !exponent.is_finite())) return Numeric(1);
  if (base.is_nan() || exponent.is_nan()) return Numeric::nan();
  if ((base.abs() > one) != (exponent.sign() > 0)) return {};
  return Numeric::infinity(base.sign() < 0 && (exponent % Numeric(2)) == one ? -1 : 1);
}

}  // namespace

void check_root(int sign) {
  if (sign < 0) throw SqlError(sqlstate::invalid_argument_for_power, "cannot take square root of a negative number");
}

void check_logarithm(int sign) {
  if (sign > 0) return;
  throw SqlError(sqlstate::invalid_argument_for_logarithm, "cannot take logarithm of {}",
                 sign == 0 ? "zero" : "a negative number");
}

void check_power(int base_sign, int exponent_sign, bool is_whole_exponent) {
  if (base_sign == 0 && exponent_sign < 0)
    throw SqlError(sqlstate::invalid_argument_for_power, "zero raised to a negative power is undefined");
  if (base_sign < 0 && !is_whole_exponent) {
    throw SqlError(sqlstate::invalid_argument_for_power,
                   "a negative number raised to a non-integer power yields a complex result");
  }
}

Numeric square_root(const Numeric& x, int scale) {
  return Real(x, digit_count(x) + scale).apply(mpfr_sqrt).rounded(scale);
}

Numeric square_root(const Numeric& x) {
  check_root(x.sign());
  if (!x.is_finite()) return x;
  const int64_t digit_groups = x.is_zero() ? 1 : floor_divide(x.magnitude() - 1, 4) + 1;
  return square_root(x, result_scale(static_cast<double>(digit_groups * 2 - 1), x.scale()));
}

Numeric exponential(const Numeric& x) {
  if (!x.is_finite()) return x.sign() < 0 ? Numeric() : x;
  const double rough = Real(x, 0).approximate();
  const double exponent = rough * std::numbers::log10e;
  const int scale = result_scale(exponent, x.scale());
  if (rough >= max_exponent) throw_overflow();
  if (rough <= -max_exponent) return Numeric(0, scale);
  return Real(x, static_cast<int>(std::max(exponent, 0.0)) + scale).apply(mpfr_exp).rounded(scale);
}

Numeric natural_logarithm(const Numeric& x) {
  check_logarithm(x.sign());
  if (!x.is_finite()) return x;
  const int scale = result_scale(logarithm_exponent(x), x.scale());
  return Real(x, scale).apply(mpfr_log).rounded(scale);
}

Numeric logarithm(const Numeric& base, const Numeric& x) {
  if (base.is_nan() || x.is_nan()) return Numeric::nan();
  check_logarithm(std::min(base.sign(), x.sign()));
  if (!base.is_finite()) return x.is_finite() ? Numeric() : Numeric::nan();
  if (!x.is_finite()) return x;
  if (base == Numeric(1)) throw_division_by_zero();
  const int scale = result_scale(logarithm_exponent(x) - logarithm_exponent(base), std::max(base.scale(), x.scale()));
  const int digits = scale + 2 * base.scale();
  return Real(x, digits).apply(mpfr_log).apply(mpfr_div, Real(base, digits).apply(mpfr_log)).rounded(scale);
}

Numeric power(const Numeric& base, const Numeric& exponent) {
  const bool is_whole = exponent.rounded(0) == exponent;
  check_power(base.sign(), exponent.sign(), is_whole);
  if (!base.is_finite() || !exponent.is_finite()) return unbounded_power(base, exponent);

  const bool is_plain_integer = is_whole && exponent >= Numeric(INT32_MIN) && exponent <= Numeric(INT32_MAX);
  const double rough =
      base.is_zero()
          ? 0
          : Real(base.abs(), digit_count(base)).apply(mpfr_log).apply(mpfr_mul, Real(exponent, 0)).approximate();
  const double leading = rough * std::numbers::log10e;
  if (is_plain_integer ? leading > max_magnitude : rough > max_exponent) throw_overflow();
  if (base.is_zero() && !is_plain_integer) return Numeric(0, significant_digits);
  const int scale = is_plain_integer ? result_scale(0, base.scale())
                                     : result_scale(leading, std::max(base.scale(), exponent.scale()));
  if (leading < -scale - 2) return Numeric(0, scale);
  const int digits = static_cast<int>(std::max(leading, 0.0)) + scale + digit_count(exponent);
  return Real(base, digits).apply(mpfr_pow, Real(exponent, digits)).rounded(scale);
}

}  // namespace tufa
