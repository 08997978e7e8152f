#include <numbers>

#include "core/functions/checked.h"
#include "core/functions/strict.h"
#include "core/types/numeric_math.h"

namespace tufa {
namespace {

using enum TypeId;
using N = const Numeric&;

constexpr double radians_per_degree = std::numbers::pi / 180;

int sign_of(double x) { return x < 0 ? -1 : x == 0 ? 0 : 1; }

void add_powers(Functions& functions) {
  functions.strict("sqrt", [](N x) { return square_root(x); });
  functions.strict("exp", [](N x) { return exponential(x); });
  functions.strict("ln", [](N x) { return natural_logarithm(x); });
  functions.strict("log10", [](N x) { return logarithm(Numeric(10), x); });
  functions.strict("power", [](N base, N exponent) { return power(base, exponent); });

  constexpr auto root = [](double x) {
    check_root(sign_of(x));
    return std::sqrt(x);
  };
  functions.strict("sqrt", root);
  functions.strict("|/", root);
  functions.total("cbrt", [](double x) { return std::cbrt(x); });
  functions.strict("exp", [](double x) { return checked_float(std::exp(x), std::isinf(x), std::isinf(x)); });
  functions.strict("ln", [](double x) {
    check_logarithm(sign_of(x));
    return std::log(x);
  });
  functions.strict("log10", [](double x) {
    check_logarithm(sign_of(x));
    return std::log10(x);
  });
  functions.strict("power", [](double base, double exponent) {
    check_power(sign_of(base), sign_of(exponent), !(std::floor(exponent) < exponent));
    const bool is_limit = std::isinf(base) || std::isinf(exponent);
    return checked_float(std::pow(base, exponent), is_limit, is_limit || base == 0);
  });
  functions.alias("||/", "cbrt");
  functions.alias("^", "power");
  functions.alias("pow", "power");
  functions.alias("log", "log10");
  functions.strict("log", [](N base, N x) { return logarithm(base, x); });
}

double in_domain(double x, bool is_outside) {
  if (is_outside) throw SqlError(sqlstate::numeric_out_of_range, "input is out of range");
  return x;
}

double angle(double x) { return in_domain(x, std::isinf(x)); }
double ratio(double x) { return in_domain(x, std::abs(x) > 1); }

// With the extra digits of a long double, the round angles come out exact.
constexpr long double half_turn = std::numbers::pi_v<long double>;

long double sine_of_degrees(long double degrees) {
  degrees = std::remainder(degrees, 360.0L);
  if (std::abs(degrees) > 90) degrees = std::copysign(180.0L, degrees) - degrees;
  return std::sin(degrees * half_turn / 180) + 0.0L;
}

long double cosine_of_degrees(double degrees) { return sine_of_degrees(90 - std::remainder(degrees, 360.0L)); }
double to_degrees(long double radians) { return static_cast<double>(radians * 180 / half_turn); }

void add_trigonometry(Functions& functions) {
  functions.total("pi", [] { return std::numbers::pi; });
  functions.strict("degrees", [](double x) { return checked_float(x / radians_per_degree, std::isinf(x)); });
  functions.strict("radians", [](double x) { return checked_float(x * radians_per_degree, true, x == 0); });
  functions.strict("sin", [](double x) { return std::sin(angle(x)); });
  functions.strict("cos", [](double x) { return std::cos(angle(x)); });
  functions.strict("tan", [](double x) { return std::tan(angle(x)); });
  functions.strict("cot", [](double x) { return 1 / std::tan(angle(x)); });
  functions.strict("asin", [](double x) { return std::asin(ratio(x)); });
  functions.strict("acos", [](double x) { return std::acos(ratio(x)); });
  functions.total("atan", [](double x) { return std::atan(x); });
  functions.total("atan2", [](double y, double x) { return std::atan2(y, x); });

  functions.strict("sind", [](double x) { return static_cast<double>(sine_of_degrees(angle(x))); });
  functions.strict("cosd", [](double x) { return static_cast<double>(cosine_of_degrees(angle(x))); });
  functions.strict(
      "tand", [](double x) { return static_cast<double>(sine_of_degrees(angle(x)) / cosine_of_degrees(x)) + 0.0; });
  functions.strict(
      "cotd", [](double x) { return static_cast<double>(cosine_of_degrees(angle(x)) / sine_of_degrees(x)) + 0.0; });
  functions.strict("asind", [](double x) { return to_degrees(std::asin(static_cast<long double>(ratio(x)))); });
  functions.strict("acosd", [](double x) { return to_degrees(std::acos(static_cast<long double>(ratio(x)))); });
  functions.total("atand", [](double x) { return to_degrees(std::atan(static_cast<long double>(x))); });
  functions.total("atan2d", [](double y, double x) { return to_degrees(std::atan2(static_cast<long double>(y), x)); });

  functions.total("sinh", [](double x) { return std::sinh(x); });
  functions.total("cosh", [](double x) { return std::cosh(x); });
  functions.total("tanh", [](double x) { return std::tanh(x); });
  functions.total("asinh", [](double x) { return std::asinh(x); });
  functions.strict("acosh", [](double x) { return std::acosh(in_domain(x, x < 1)); });
  functions.strict("atanh", [](double x) { return std::atanh(ratio(x)); });
}

template <std::integral T>
void add_bit_operators(Functions& functions) {
  // As the machine does, a shift looks only at the low bits of its count.
  constexpr static int count_mask = std::max<int>(sizeof(T), 4) * 8 - 1;
  functions.total("&", [](T a, T b) { return static_cast<T>(a & b); });
  functions.total("|", [](T a, T b) { return static_cast<T>(a | b); });
  functions.total("#", [](T a, T b) { return static_cast<T>(a ^ b); });
  functions.total("~", [](T a) { return static_cast<T>(~a); });
  functions.total("<<", [](T a, int32_t count) { return static_cast<T>(a << (count & count_mask)); });
  functions.total(">>", [](T a, int32_t count) { return static_cast<T>(a >> (count & count_mask)); });
}

Numeric whole_quotient(N a, N b) {
  if (!a.is_finite() || !b.is_finite()) return a / b;
  return ((a - a % b) / b).rounded(0);
}

Numeric common_divisor(Numeric a, Numeric b) {
  if (!a.is_finite() || !b.is_finite()) return Numeric::nan();
  const int scale = std::max(a.scale(), b.scale());
  while (!b.is_zero()) a = std::exchange(b, a % b);
  return a.abs().rounded(scale);
}

Numeric common_multiple(N a, N b) {
  const Numeric divisor = common_divisor(a, b);
  return divisor.is_zero() ? divisor : (whole_quotient(a, divisor) * b).abs().rounded(divisor.scale());
}

template <std::integral T>
T narrowed(N whole) {
  if (!whole.to_int64()) throw_out_of_range<T>();
  return checked_narrow<T>(*whole.to_int64());
}

template <std::integral T>
void add_divisors(Functions& functions) {
  functions.strict("gcd", [](T a, T b) { return narrowed<T>(common_divisor(Numeric(a), Numeric(b))); });
  functions.strict("lcm", [](T a, T b) { return narrowed<T>(common_multiple(Numeric(a), Numeric(b))); });
}

/// `inside` numbers the bucket from 0, for a value between the bounds.
template <class T, class Inside>
int32_t bucket_of(const T& value, const T& first, const T& last, int32_t count, bool are_numbers, Inside inside) {
  auto require = [](bool holds, std::string_view otherwise) {
    if (!holds) throw SqlError(sqlstate::invalid_argument_for_width_bucket, "{}", otherwise);
  };
  require(count > 0, "count must be greater than zero");
  require(are_numbers, "operand and bounds cannot be NaN, and the bounds must be finite");
  require(first != last, "lower bound cannot equal upper bound");
  if (first < last ? value < first : value > first) return 0;
  return checked_add<int32_t>((first < last ? value >= last : value <= last) ? count : inside(), 1);
}

void add_number_theory(Functions& functions) {
  add_divisors<int32_t>(functions);
  add_divisors<int64_t>(functions);
  functions.total("gcd", [](N a, N b) { return common_divisor(a, b); });
  functions.strict("lcm", [](N a, N b) { return common_multiple(a, b); });
  functions.strict(
      "div", [](N a, N b) { return whole_quotient(a, b); }, Raises::for_some_divisors);
  functions.strict("factorial", [](int64_t n) {
    if (n < 0) throw SqlError(sqlstate::numeric_out_of_range, "factorial of a negative number is undefined");
    Numeric product(1);
    for (int64_t factor = 2; factor <= n; ++factor) product = product * Numeric(factor);
    return product;
  });
  functions.strict("width_bucket", [](N value, N first, N last, int32_t count) {
    return bucket_of(value, first, last, count, !value.is_nan() && first.is_finite() && last.is_finite(),
                     [&] { return narrowed<int32_t>(whole_quotient((value - first) * Numeric(count), last - first)); });
  });
  functions.strict("width_bucket", [](double value, double first, double last, int32_t count) {
    return bucket_of(value, first, last, count, !std::isnan(value) && std::isfinite(first) && std::isfinite(last),
                     [&] { return static_cast<int32_t>(std::fmin(count * (value - first) / (last - first), count)); });
  });
}

std::optional<int32_t> scale_of(N x) { return x.is_finite() ? std::optional(x.scale()) : std::nullopt; }

}  // namespace

void add_math_functions(Functions& functions) {
  add_powers(functions);
  add_trigonometry(functions);
  add_number_theory(functions);
  add_bit_operators<int16_t>(functions);
  add_bit_operators<int32_t>(functions);
  add_bit_operators<int64_t>(functions);
  functions.alias("@", "abs");
  functions.total("sign", [](N x) { return x.is_nan() ? x : Numeric(x.sign()); });
  functions.total("sign", [](double x) { return x > 0 ? 1.0 : x < 0 ? -1.0 : 0.0; });
  functions.total("scale", [](N x) { return scale_of(x); });
  functions.total("min_scale", [](N x) { return scale_of(x.trimmed()); });
  functions.total("trim_scale", [](N x) { return x.trimmed(); });
}

}  // namespace tufa
